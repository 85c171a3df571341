import { A2AError } from "../../protocol/errors.ts";
import type { Method } from "../../protocol/methods.ts";

/** One attempt of one call. */
export interface Attempt {
  /** Headers, by lower-case name. */
  headers: Record<string, string>;
  /** Credentials for the URL's query. They must never be logged or shown. */
  query?: Record<string, string>;
  signal: AbortSignal;
  /** Called whenever bytes arrive, heartbeats included. */
  alive?(): void;
}

/** One response, or one event of a stream: 1.0 JSON that is not yet checked. */
export interface Frame {
  json: unknown;
  id?: string;
  /** What the agent sent, if `json` has been rewritten. */
  sent?: unknown;
  /** A status update that says `final: false`, as 0.3 can. */
  isNotFinal?: boolean;
}

/**
 * One binding. It makes a single attempt, and throws `A2AError` for the agent's errors and `ConnectionError` if there
 * is no response.
 */
export interface Transport {
  exchange(method: Method, request: object, attempt: Attempt): AsyncIterable<Frame>;
  close?(): void;
}

export function invalidResponse(problem: string): A2AError {
  return new A2AError("INVALID_AGENT_RESPONSE", problem);
}

export function tooLarge(what: string, maxBytes: number): A2AError {
  const size = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} bytes`;
  const problem = `${what} is over the limit of ${size}. If it is meant to be that large, raise maxResponseBytes.`;
  return new A2AError("INVALID_AGENT_RESPONSE", problem, { metadata: { maxResponseBytes: String(maxBytes) } });
}
