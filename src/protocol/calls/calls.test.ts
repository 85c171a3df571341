import { expect, test } from "vitest";
import { httpRequestOf, methodNames, operationNamed } from "./call.ts";
import { checkCall } from "./check-call.ts";
import { templateOf, withFreshIds } from "./templates.ts";

const RPC = { version: "1.0", binding: "JSONRPC" };
const REST = { version: "1.0", binding: "HTTP+JSON" };
const GRPC = { version: "1.0", binding: "GRPC" };
const OLD = { version: "0.3", binding: "JSONRPC" };
const callOf = (dialect, method, body) => ({ endpoint: "http://agent.example", ...dialect, method, body });
const send = (dialect) => templateOf(dialect, "SendMessage");

test.each([
  [RPC, 11],
  [REST, 11],
  [GRPC, 11],
  [OLD, 10],
])("every template of %j passes the check", (dialect, count) => {
  const methods = methodNames(dialect.version);
  expect(methods).toHaveLength(count);
  for (const method of methods) {
    for (const seed of [{}, { tenant: "acme", taskId: "a/b" }]) {
      const body = templateOf(dialect, operationNamed(dialect.version, method), seed);
      expect(checkCall(callOf(dialect, method, body)), method).toEqual([]);
    }
  }
});

test("a template and its fresh copy have four distinct ids, and else are the same", () => {
  const body = send(RPC);
  const fresh = withFreshIds(body);
  expect(new Set([body, fresh].flatMap(({ id, params }) => [id, params.message.messageId])).size).toBe(4);
  expect(fresh.params.message.parts).toEqual(body.params.message.parts);
});

test.each([
  [{ ...REST, version: "0.3" }, "message/send", {}, /0.3 is called on JSON-RPC only/],
  [{ ...GRPC, version: "0.3" }, "message/send", {}, /0.3 is called on JSON-RPC only/],
  [{ ...RPC, endpoint: "" }, "SendMessage", send(RPC), /no URL/],
  [{ ...RPC, endpoint: "agent.example:80" }, "SendMessage", send(RPC), /starts with http/],
  [{ ...RPC, endpoint: "http://a:b@agent.example" }, "SendMessage", send(RPC), /holds a user name/],
  [{ ...GRPC, endpoint: "http://agent.example/rpc" }, "SendMessage", send(GRPC), /has no path/],
  [RPC, "SendMessage", [], /must be a JSON object/],
  [RPC, "SendMessage", send(REST), /is a bare request/],
  [GRPC, "SendMessage", send(RPC), /is a JSON-RPC envelope/],
  [RPC, "SendMessage", send(OLD), /message\/send is a method of A2A 0.3. In 1.0 it is SendMessage/],
  [OLD, "tasks/get", templateOf(RPC, "ListTasks"), /0.3 has no such method/],
  [RPC, "SendMessage", { ...send(OLD), method: "SendMessage" }, /params.message.kind is not a field in A2A 1.0/],
  [RPC, "SendMessage", { ...send(RPC), method: "GetTask" }, /params.id is required/],
  [REST, "SendMessage", { message: { ...send(REST).message, parts: [{}] } }, /parts\[0\] must hold exactly one/],
  [REST, "GetTask", { id: ".." }, /id cannot stand in a URL's path/],
  [REST, "GetTask", JSON.parse(`${'{"id":'.repeat(5000)}1${"}".repeat(5000)}`), /nests deeper/],
])("refusal %# names its reason", (dialect, method, body, reason) => {
  expect(checkCall(callOf(dialect, method, body)).map(({ message }) => message)).toContainEqual(
    expect.stringMatching(reason),
  );
});

test("on HTTP+JSON, ids go into the path, encoded, and the rest into the query", () => {
  const call = callOf({ ...REST, endpoint: "http://agent.example/v1/" }, "GetTask", {
    tenant: "a b",
    id: "x/y?z",
    historyLength: 0,
  });
  expect(httpRequestOf(call)).toMatchObject({
    method: "GET",
    url: "http://agent.example/v1/a%20b/tasks/x%2Fy%3Fz?historyLength=0",
    headers: { "a2a-version": "1.0" },
  });
});
