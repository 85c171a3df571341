/** An agent that does exactly what a test writes, right or wrong. */
import { text as readText } from "node:stream/consumers";
import { connected } from "./clients.ts";
import { listen } from "./sockets.ts";

export const CARD_PATH = "/.well-known/agent-card.json";
export const DEDUPLICATES = { streaming: true, extensions: [{ uri: "urn:errand:idempotent-send:v1" }] };

export function cardAt(url, fields = {}) {
  return {
    name: "Mock",
    description: "Does as the test says",
    version: "1.0.0",
    supportedInterfaces: [
      { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
      { url: `${url}/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
    ],
    capabilities: { streaming: true },
    ...fields,
  };
}

const ids = { taskId: "t1", contextId: "c1" };
const artifactOf = (text) => ({ artifactId: "a1", parts: [{ text }] });

export const agentMessage = (text, fields = {}) => ({
  messageId: text,
  role: "ROLE_AGENT",
  parts: [{ text }],
  ...fields,
});
export const task = (state, text = undefined, fields = {}) => ({
  id: "t1",
  contextId: "c1",
  status: { state: `TASK_STATE_${state}` },
  ...(text && { artifacts: [artifactOf(text)] }),
  ...fields,
});
export const asking = (question, fields = {}) =>
  task("INPUT_REQUIRED", undefined, {
    status: {
      state: "TASK_STATE_INPUT_REQUIRED",
      message: agentMessage(question, { metadata: { questionId: `id of ${question}` } }),
    },
    ...fields,
  });
export const status = (state) => ({ statusUpdate: { ...ids, status: { state: `TASK_STATE_${state}` } } });
export const chunk = (text, append = true) => ({ artifactUpdate: { ...ids, artifact: artifactOf(text), append } });

/**
 * `handle(call)` answers each request. `call.method` is that of JSON-RPC, or else the verb and the path;
 * `call.nth` counts the calls of that method from 1.
 */
export async function mockServer(handle) {
  const calls = [];
  const server = await listen(async (request, response) => {
    const text = await readText(request);
    const body = text ? JSON.parse(text) : undefined;
    const method = body?.jsonrpc ? body.method : `${request.method} ${request.url}`;
    const wrap = (result) => (body?.jsonrpc ? { jsonrpc: "2.0", id: body.id, result } : result);
    const send = (code, content = "", headers = {}) => {
      const isJson = typeof content === "object" && !Buffer.isBuffer(content);
      response.writeHead(code, { ...(isJson && { "content-type": "application/json" }), ...headers });
      response.end(isJson ? JSON.stringify(content) : content);
    };
    const call = {
      method,
      id: body?.id,
      text,
      nth: calls.filter((other) => other.method === method).length + 1,
      params: body?.jsonrpc ? body.params : body,
      headers: request.headers,
      origin: `http://${request.headers.host}`,
      closed: false,
      response,
      send,
      result: (result) => send(200, wrap(result)),
      error: (code, message = "No", data = undefined) =>
        send(200, { jsonrpc: "2.0", id: 1, error: { code, message, data } }),
      /** Leaves the stream open. An event's `eventId` becomes its SSE id. */
      events(...events) {
        if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
        for (const { eventId, ...event } of events) {
          response.write(`${eventId ? `id: ${eventId}\n` : ""}data: ${JSON.stringify(wrap(event))}\n\n`);
        }
        return call;
      },
      end: () => response.end(),
      /** Closes the connection after what has been written. */
      cut() {
        response.socket.uncork();
        response.socket.end();
      },
      /** Writes for as long as the client reads, up to 64 MiB. */
      async flood(piece = "x".repeat(65_536)) {
        for (let sent = 0; sent < 2 ** 26 && !call.closed; sent += piece.length) {
          await new Promise((resolve) => response.write(piece, resolve));
        }
      },
    };
    response.on("close", () => {
      call.closed = true;
    });
    calls.push(call);
    await handle(call);
  });
  return { ...server, calls, methods: () => calls.map(({ method }) => method) };
}

/** A mock and a client of it. `handlers` is one function, or has one for each method. */
export async function mockAgent(handlers, { capabilities = { streaming: true }, ...options } = {}) {
  const unknown = (call) => call.error(-32601, "Method not found");
  const mock = await mockServer(
    typeof handlers === "function" ? handlers : (call) => (handlers[call.method] ?? unknown)(call),
  );
  const card = cardAt(mock.url, { capabilities });
  return { ...mock, card, client: await connected(card, options) };
}
