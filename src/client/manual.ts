/** Sends one call exactly as it was written, with no retries, and returns the whole response. */
import { type Call, httpRequestOf, operationOf } from "../protocol/calls/call.ts";
import { checkTarget } from "../protocol/calls/check-call.ts";
import { A2AError, invalidOptions } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import { isStreaming } from "../protocol/methods.ts";
import type { Network, Platform } from "./platform.ts";
import { type Reply, ResponseValidator } from "./response-validator.ts";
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

interface SendCallOptions extends Pick<Attempt, "query" | "signal"> {
  /** Headers, by lower-case name. They override those of the binding. */
  headers?: Record<string, string>;
  /** Raw text to send instead of the body's JSON, if the request has an HTTP body. */
  verbatim?: string;
}

/**
 * Yields the response, or each event. The agent's errors are yielded too, so it throws only if there is no response.
 * Returns the problems with how a stream ended. It does not validate the body: `checkCall` does that.
 */
export async function* sendCall(
  link: ManualLink,
  call: Call,
  options: SendCallOptions,
): AsyncGenerator<Reply, string[]> {
  const problem = checkTarget(call);
  if (problem) throw invalidOptions(problem);
  const validator = new ResponseValidator(call);
  yield* (call.binding === "GRPC" ? overGrpc : overHttp)(link, call, options, validator);
  return validator.end();
}

async function* overHttp(
  link: ManualLink,
  call: Call,
  options: SendCallOptions,
  validator: ResponseValidator,
): AsyncGenerator<Reply> {
  const { headers, ...request } = httpRequestOf(call);
  if (request.body !== undefined) request.body = options.verbatim ?? request.body;
  const attempt = { ...options, headers: { ...headers, ...options.headers } };
  const response = await send(link.network.fetch, link.tap, request, attempt);
  const { maxResponseBytes } = link.settings;
  const read = (source: string): Reply => {
    const reply = validator.http(source, response);
    return reply.json === undefined ? reply : { ...reply, source };
  };
  if (response.type !== "text/event-stream") {
    yield read(await response.text(maxResponseBytes));
    return;
  }
  for await (const { id, data } of response.events(maxResponseBytes)) {
    // Some servers send empty events as heartbeats.
    if (data.trim() !== "") yield { ...read(data), id: id || undefined };
  }
  if (response.status >= 300 && validator.receivedNothing) yield validator.http("", response);
}

async function* overGrpc(
  link: ManualLink,
  call: Call,
  options: SendCallOptions,
  validator: ResponseValidator,
): AsyncGenerator<Reply> {
  const operation = operationOf(call);
  const refuse = (why: string): never => {
    throw invalidOptions(why);
  };
  if (!operation || !isObject(call.body)) return refuse("gRPC needs a method of A2A 1.0, and a JSON object to encode.");
  if (options.query) return refuse("gRPC has no query to put a credential in. Choose another binding.");
  const transport = await link.platform.openGrpc?.(new URL(call.endpoint), link.settings, link.tap);
  if (!transport) return refuse("gRPC cannot be used here.");
  const attempt = { headers: { "a2a-version": call.version, ...options.headers }, signal: options.signal };
  try {
    options.signal.throwIfAborted();
    for await (const { json } of transport.exchange(operation, call.body, attempt)) {
      yield validator.grpc(json, isStreaming(operation));
    }
  } catch (error) {
    options.signal.throwIfAborted();
    if (!(error instanceof A2AError) || error.metadata.maxResponseBytes) throw error;
    yield validator.grpcError(error);
  } finally {
    transport.close?.();
  }
}
