import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Reservation } from "../engine/memory/budget.ts";
import type { Owner } from "../engine/records/task.ts";
import type { IdempotencyRecord } from "../engine/storage.ts";
import type { Caller } from "../protocol/caller.ts";
import { RELAY_SCOPE, readTerms } from "../protocol/delegation.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Version } from "../protocol/methods.ts";
import type { TraceContext } from "../telemetry/trace-context.ts";

/** One request, apart from its parameters. */
export interface Call {
  agent: PreparedAgent;
  caller: Caller;
  /** The URIs in the `A2A-Extensions` header. */
  extensions: readonly string[];
  /** Default "1.0". */
  version?: Version;
  /** Where the request reached the server, if the server does not know its own address. */
  requestOrigin?: string;
  /** The delegation that makes the request, if the parent is in this server. */
  delegationId?: string;
  /** The requesters of that parent task. A parent on another server sends them in the message's metadata. */
  requesters?: string[];
  /** An operator resumed that parent task. */
  forOperator?: true;
  /** A schedule's tick makes the request. It needs no permission, and may have an idempotency record of its own. */
  tick?: { idempotency?: IdempotencyRecord };
  /** For the log. */
  requestId?: string;
  /** The parent span of the work that the request starts. */
  trace?: TraceContext;
  /** Aborts when the caller disconnects. That ends the wait for a response, and never the task. */
  signal?: () => AbortSignal;
  /** Holds what is read for the response, until that is sent. */
  memory?: Reservation;
}

/** Who first gave a relayed answer or cancel. Only an agent of this server or a trusted relay may claim that. */
export function relayedFromIn(
  { caller, delegationId }: Call,
  metadata: JsonObject | undefined,
  where: string,
): string | undefined {
  const claimed = readTerms(metadata, where)?.relayedFrom;
  return delegationId !== undefined || caller.scopes.includes(RELAY_SCOPE) ? claimed : undefined;
}

export function ownerOf({ agent, caller }: Call): Owner {
  return { agent: agent.id, caller };
}
