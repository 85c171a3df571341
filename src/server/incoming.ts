import type { Reservation } from "../engine/memory/budget.ts";
import type { Caller } from "../protocol/caller.ts";
import type { A2AError } from "../protocol/errors.ts";
import type { Method, Version } from "../protocol/methods.ts";
import type { TraceContext } from "../telemetry/trace-context.ts";
import type { Address } from "./directory.ts";

/** One request as a binding has read it. */
export interface Incoming {
  address: Address;
  /** Thrown after the parameters are validated, so that an error in those is reported first. */
  refusal?: A2AError;
  method: Method;
  /** Wire-shaped JSON of `version`, not yet checked. */
  params: unknown;
  version: Version;
  caller: Caller;
  /** The `A2A-Extensions` header. */
  extensions?: string;
  lastEventId?: string;
  trace?: TraceContext;
  signal: () => AbortSignal;
  /** Holds what is read for the response. The binding closes it when that is sent. */
  memory?: Reservation;
}
