import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fromHttpHandler } from "errand/integrations";
import { onTestFinished } from "vitest";
import { serveOn } from "../bindings/support/callers.ts";
import { textOf } from "../support/rpc.ts";

export const MIB = 1024 * 1024;
export const TOKEN = "caller-".padEnd(32, "0");
export const HANDLER_TOKEN = "handler-".padEnd(32, "0");

export const says = (words, more = {}) => ({ parts: [{ text: words }], ...more });
export const echo = ({ body }) => says(`You said: ${textOf(body.message)}`);

/** An HTTP server that keeps its calls. What `answer(call, response)` returns is sent: an object as JSON. */
export async function handlerFor(answer = echo) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const call = { url: request.url, headers: request.headers, body: JSON.parse(await text(request)), open: true };
    response.on("close", () => Object.assign(call, { open: false }));
    calls.push(call);
    const value = await answer(call, response);
    if (value !== undefined) response.end(value.constructor === Object ? JSON.stringify(value) : value);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/`, calls, close };
}

export const status =
  (code, headers = {}) =>
  (_call, response) =>
    void response.writeHead(code, headers).end("private");
export const never = () => undefined;

/** The adapter, served in this process in front of a new handler, and a caller of it. */
export async function adapted(answer, options = {}, { binding = "JSONRPC", ...serving } = {}) {
  const handler = await handlerFor(answer);
  const agent = fromHttpHandler({ name: "Desk", description: "Answers", url: handler.url, ...options });
  return { handler, agent, ...(await serveOn(binding, agent, serving)) };
}
