/** Following a send whose request is written out, with the fields for which `stream` has no option. */
import type { SendMessageRequest } from "../protocol/types.ts";
import type { Client } from "./client.ts";
import type { Following } from "./following/following.ts";

type Start = (request: SendMessageRequest, signal: AbortSignal) => Following;

/** Each client is put here when it is made, so that this file loads none of the client's code. */
export const starts = new WeakMap<Client, Start>();

export function streamRequest(client: Client, request: SendMessageRequest, signal: AbortSignal): Following {
  return (starts.get(client) as Start)(request, signal);
}
