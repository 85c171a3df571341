import type { RequestDetails } from "../../engine/records/wait.ts";
import type { IdempotencyRecord } from "../../engine/storage.ts";
import type { Method } from "../../protocol/methods.ts";
import type { SendMessageRequest } from "../../protocol/types.ts";
import type { Call } from "../call.ts";
import type { InlineConfig } from "../push-configs.ts";
import { activeExtensions } from "./admission.ts";

/** A message on its way in. */
export interface Arrival {
  call: Call;
  operation: Method;
  request: SendMessageRequest;
  idempotency: IdempotencyRecord | undefined;
  push: InlineConfig | undefined;
}

export function detailsOf(
  { agent, extensions }: Call,
  { configuration, metadata }: SendMessageRequest,
): RequestDetails {
  return {
    extensions: activeExtensions(agent, extensions),
    acceptedOutputModes: configuration?.acceptedOutputModes ?? [],
    metadata: metadata ?? {},
  };
}
