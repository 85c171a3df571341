import { v4 as randomId } from "uuid";
import type { Discovery } from "../client/discovery/types.ts";
import { AbortScope } from "../client/timing.ts";
import { send } from "../client/transports/http.ts";
import type { HttpRequest } from "../protocol/calls/call.ts";
import { type A2AError, TimeoutError } from "../protocol/errors.ts";
import { PROBE_TIMEOUT_MS, type ProbeClient } from "./probe-client.ts";

export interface CheckOptions {
  /** Only lints the card, and calls nothing that it names. */
  offline?: boolean;
  /** Allows the probes that start work, with this text. `true` takes the first skill's first example. */
  send?: string | boolean;
  /** The origin of a web page that must be able to call the agent. */
  origin?: string;
}

/** One interface being checked, with what its probes have learned so far. */
export interface ProbeContext {
  discovery: Discovery;
  options: CheckOptions;
  client: ProbeClient;
  /** The tasks that the probes have started. */
  started: Set<string>;
  /** A task that has ended, and so must read the same on every binding. */
  endedTask?: string;
}

/** A random task id, so that a request about it changes nothing, whatever the method. */
export function unknownTask(): { id: string } {
  return { id: randomId() };
}

export function isRefusal(error: A2AError | undefined): boolean {
  return error?.code === "UNAUTHENTICATED" || error?.code === "PERMISSION_DENIED";
}

/** Sends a raw HTTP request with only the given headers. The response body is not read. */
export async function bareRequest(
  { settings, network, tap }: Discovery,
  request: HttpRequest,
  headers: Record<string, string>,
): Promise<{ status: number; headers: Headers }> {
  const timeoutError = (after: string): Error =>
    new TimeoutError(`There was no answer to ${request.method} within ${after}.`);
  const abortScope = new AbortScope(settings.signal).expireIn(settings.callTimeout ?? PROBE_TIMEOUT_MS, timeoutError);
  try {
    return await send(network.fetch, tap, request, { headers, signal: abortScope.signal });
  } finally {
    abortScope.abort();
  }
}
