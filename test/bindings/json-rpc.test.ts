/** What only the JSON-RPC binding has: its envelope. */
import { expect, test } from "vitest";
import { userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { echo } from "./support/agents.ts";
import { TOKENS } from "./support/callers.ts";

async function post(envelope, options = {}) {
  const { url } = await serveForTest(echo(), options);
  return fetch(`${url}/rpc`, {
    method: "POST",
    headers: { "content-type": "application/json", "a2a-version": "1.0" },
    body: envelope && JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ListTasks", ...envelope }),
  });
}

test.each([0, -1, 1.5, "", "007", "🌊"])("the id %j comes back as it was, and params may be left out", async (id) => {
  expect(await (await post({ id })).json()).toEqual({ jsonrpc: "2.0", id, result: expect.any(Object) });
});

test("each event of a stream is a response with the request's id", async () => {
  const response = await post({ id: "s1", method: "SendStreamingMessage", params: { message: userMessage("hi") } });
  const events = Array.from((await response.text()).matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
  expect(events).toEqual(Array(4).fill({ jsonrpc: "2.0", id: "s1", result: expect.any(Object) }));
});

test.each([
  [undefined, -32700, null, "empty"],
  [{ jsonrpc: "1.0" }, -32600, 1, "jsonrpc"],
  [{ jsonrpc: 2 }, -32600, 1, "jsonrpc"],
  [{ method: undefined }, -32600, 1, "method"],
  [{ method: ["ListTasks"] }, -32600, 1, "method"],
  [{ id: undefined }, -32600, null, "id"],
  [{ id: {} }, -32600, null, "id"],
  [{ id: true }, -32600, null, "id"],
  [{ method: "listTasks" }, -32601, 1, "ListTasks"],
  [{ method: "__proto__" }, -32601, 1, "__proto__"],
  [{ method: "message/send" }, -32601, 1, "A2A-Version: 0.3"],
  [{ params: [] }, -32602, 1, "params"],
  [{ params: "" }, -32602, 1, "params"],
  [{ method: "GetTask" }, -32602, 1, "id is required"],
  [{ method: "GetTask", params: { id: 5 } }, -32602, 1, "id must be a string"],
])("%j gets the error %i under HTTP 200", async (envelope, code, id, named) => {
  const response = await post(envelope);
  expect(response.status).toBe(200);
  expect(await response.json()).toEqual({
    jsonrpc: "2.0",
    id,
    error: { code, message: expect.stringContaining(named), data: expect.any(Array) },
  });
});

test("a missing token and a wrong verb show in the HTTP status too", async () => {
  const anonymous = await post({}, { tokens: TOKENS });
  expect([anonymous.status, anonymous.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  const got = await fetch(anonymous.url);
  expect([got.status, got.headers.get("allow"), (await got.json()).error.code]).toEqual([405, "POST", -32600]);
});
