/** One way to call every binding: wire-shaped JSON in and out, and errors in the shape of `wireError`. */
import { onTestFinished } from "vitest";
import { collect, userMessage } from "../../support/rpc.ts";
import { serveForTest } from "../../support/server.ts";
import { grpcTransport } from "./grpc.ts";
import { jsonRpcTransport, restTransport } from "./http.ts";

const TRANSPORTS = { JSONRPC: jsonRpcTransport, "HTTP+JSON": restTransport, GRPC: grpcTransport };

export const BINDINGS = Object.keys(TRANSPORTS);
export const HTTP_BINDINGS = ["JSONRPC", "HTTP+JSON"];
export const TOKENS = { alice: "a".repeat(32), bob: "b".repeat(32) };

/** A header whose value is `undefined` is not sent. */
export function callerOf(
  binding,
  server,
  { token = undefined, tenant = undefined, headers = {}, tls = undefined } = {},
) {
  const transport = TRANSPORTS[binding](server, tls);
  const connections = new Set();
  const disconnect = () => {
    for (const connection of connections) connection.abort();
    connections.clear();
  };
  onTestFinished(disconnect);

  const over =
    (kind) =>
    (method, params = {}, extra = {}) => {
      const all = { "a2a-version": "1.0", authorization: token && `Bearer ${token}`, ...headers, ...extra };
      const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
      const connection = new AbortController();
      connections.add(connection);
      return transport[kind](method, tenant ? { tenant, ...params } : params, sent, connection.signal);
    };
  const call = async (method, params = {}, extra = {}) => (await over("unary")(method, params, extra)).value;
  const events = async (method, params, extra = {}) => (await over("stream")(method, params, extra)).events;
  const send = async (content, fields = {}, configuration = undefined) =>
    (await call("SendMessage", { message: userMessage(content, fields), configuration })).task;
  return {
    /** These two also give the response's headers. */
    unary: over("unary"),
    open: over("stream"),
    /** The Response itself, on the HTTP bindings. */
    request: over("request"),
    /** Drops every call that is under way. */
    disconnect,
    call,
    send,
    start: (content, fields = {}) => send(content, fields, { returnImmediately: true }),
    get: (id, fields = {}) => call("GetTask", { id, ...fields }),
    state: async (id) => (await call("GetTask", { id })).status.state,
    list: (filters = {}) => call("ListTasks", filters),
    cancel: (id, metadata = undefined) => call("CancelTask", { id, metadata }),
    stream: (content, fields = {}, configuration = undefined) =>
      events("SendStreamingMessage", { message: userMessage(content, fields), configuration }),
    subscribe: (id, lastEventId = undefined) =>
      events("SubscribeToTask", { id }, { "last-event-id": lastEventId?.toString() }),
  };
}

/** Serves the agents, and gives a caller on `binding` that has the `server` on it. */
export async function serveOn(binding, agents, options = {}) {
  const server = await serveForTest(agents, options);
  return { ...callerOf(binding, server, { token: options.tokens?.alice }), server };
}

/** The error that a call, or the stream that it opens, ends with. */
export async function refusal(call) {
  let result;
  try {
    result = await call;
    if (result?.[Symbol.asyncIterator]) result = await collect(result);
  } catch (error) {
    return error;
  }
  throw new Error(`It was not refused, but gave ${JSON.stringify(result).slice(0, 500)}`);
}

/** Reads up to the first event that meets `condition`, and leaves the stream open. */
export async function readUntil(events, condition) {
  const read = [];
  do {
    const { value, done } = await events.next();
    if (done) throw new Error(`The stream ended early, after ${JSON.stringify(read)}`);
    read.push(value);
  } while (!condition(read.at(-1)));
  return read;
}

export function stateOf(event) {
  return (event.task ?? event.statusUpdate)?.status.state;
}
