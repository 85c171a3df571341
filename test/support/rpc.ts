import { randomUUID } from "node:crypto";
import { EventSourceParserStream } from "eventsource-parser/stream";

export function userMessage(content, fields = {}) {
  const parts = [content].flat().map((part) => (typeof part === "string" ? { text: part } : part));
  return { messageId: randomUUID(), role: "ROLE_USER", parts, ...fields };
}

/** The text of a message or an artifact. */
export function textOf(holder) {
  return holder.parts.map((part) => part.text ?? "").join("");
}

/** A plain JSON-RPC 1.0 caller. An error is thrown with the response's `code`, `data` and HTTP `status`. */
export function rpc(url, headers = {}) {
  const post = (method, params, extra = {}, signal = undefined) =>
    fetch(`${url}/rpc`, {
      method: "POST",
      headers: { "content-type": "application/json", "a2a-version": "1.0", ...headers, ...extra },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal,
    });
  const unwrap = ({ result, error }, status) => {
    if (error) throw Object.assign(new Error(error.message), error, { status });
    return result;
  };
  const call = async (method, params) => {
    const response = await post(method, params);
    return unwrap(await response.json(), response.status);
  };
  /** Yields each event with its `seq`. Leaving the loop closes the connection. */
  async function* events(method, params, extra) {
    const leave = new AbortController();
    const response = await post(method, params, extra, leave.signal);
    if (!response.headers.get("content-type").includes("event-stream")) unwrap(await response.json(), response.status);
    const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    try {
      for await (const { id, data } of frames) yield { seq: Number(id), ...unwrap(JSON.parse(data), response.status) };
    } finally {
      leave.abort();
    }
  }
  const send = (content, fields, configuration) =>
    call("SendMessage", { message: userMessage(content, fields), configuration });
  return {
    post,
    call,
    send: async (content, fields = {}) => (await send(content, fields)).task,
    start: async (content, fields = {}) => (await send(content, fields, { returnImmediately: true })).task,
    get: (id) => call("GetTask", { id }),
    state: async (id) => (await call("GetTask", { id })).status.state,
    stream: (content, fields = {}) => events("SendStreamingMessage", { message: userMessage(content, fields) }),
    subscribe: (id, lastEventId = undefined) =>
      events("SubscribeToTask", { id }, lastEventId === undefined ? {} : { "last-event-id": String(lastEventId) }),
  };
}

export async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}
