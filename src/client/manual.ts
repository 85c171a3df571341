/** Sends one call exactly as it was written, with no retries, and returns the whole response. */
import { type Call, httpRequestOf, operationOf } from "../protocol/calls/call.ts";
import { checkTarget } from "../protocol/calls/check-call.ts";
import { A2AError, ErrandError } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import { isStreaming } from "../protocol/methods.ts";
import { Judge, type Reply } from "./judge.ts";
import type { Network, Platform } from "./platform.ts";
import type { Settings } from "./settings.ts";
import type { Tap } from "./tap.ts";
import { send } from "./transports/http.ts";
import type { Attempt } from "./transports/transport.ts";

export interface ManualLink {
  platform: Platform;
  network: Network;
  /** For `tls` and `maxResponseBytes`. */
  settings: Settings;
  tap: Tap;
}

interface Sending extends Pick<Attempt, "query" | "signal"> {
  /** Headers, by lower-case name. They override those of the binding. */
  headers?: Record<string, string>;
  /** Raw text to send instead of the body's JSON, if the request has an HTTP body. */
  verbatim?: string;
}

/**
 * Yields the response, or each event. The agent's errors are yielded too, so it throws only if there is no response.
 * Returns the problems with how a stream ended. It does not validate the body: `checkCall` does that.
 */
export async function* sendCall(link: ManualLink, call: Call, sending: Sending): AsyncGenerator<Reply, string[]> {
  const problem = checkTarget(call);
  if (problem) throw new ErrandError("INVALID_OPTIONS", problem);
  const judge = new Judge(call);
  yield* (call.binding === "GRPC" ? overGrpc : overHttp)(link, call, sending, judge);
  return judge.end();
}

async function* overHttp(link: ManualLink, call: Call, sending: Sending, judge: Judge): AsyncGenerator<Reply> {
  const { headers, ...request } = httpRequestOf(call);
  if (request.body !== undefined) request.body = sending.verbatim ?? request.body;
  const attempt = { ...sending, headers: { ...headers, ...sending.headers } };
  const response = await send(link.network.fetch, link.tap, request, attempt);
  const { maxResponseBytes } = link.settings;
  if (response.type !== "text/event-stream") {
    yield judge.http(await response.text(maxResponseBytes), response);
    return;
  }
  for await (const { id, data } of response.events(maxResponseBytes)) {
    // Some servers send empty events as heartbeats.
    if (data.trim() !== "") yield { ...judge.http(data, response), id: id || undefined };
  }
  if (response.status >= 300 && judge.heardNothing) yield judge.http("", response);
}

async function* overGrpc(link: ManualLink, call: Call, sending: Sending, judge: Judge): AsyncGenerator<Reply> {
  const operation = operationOf(call);
  const refuse = (why: string): never => {
    throw new ErrandError("INVALID_OPTIONS", why);
  };
  if (!operation || !isObject(call.body)) return refuse("gRPC needs a method of A2A 1.0, and a JSON object to encode.");
  if (sending.query) return refuse("gRPC has no query to put a credential in. Choose another binding.");
  const transport = await link.platform.openGrpc?.(new URL(call.endpoint), link.settings, link.tap);
  if (!transport) return refuse("gRPC cannot be used here.");
  const attempt = { headers: { "a2a-version": call.version, ...sending.headers }, signal: sending.signal };
  try {
    sending.signal.throwIfAborted();
    for await (const { json } of transport.exchange(operation, call.body, attempt)) {
      yield judge.grpc(json, isStreaming(operation));
    }
  } catch (error) {
    sending.signal.throwIfAborted();
    if (!(error instanceof A2AError) || error.metadata.maxResponseBytes) throw error;
    yield judge.grpcError(error);
  } finally {
    transport.close?.();
  }
}
