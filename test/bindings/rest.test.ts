/** What only the HTTP+JSON binding has: paths, verbs, queries and media types. */
import { expect, test } from "vitest";
import { asker } from "./support/agents.ts";
import { refusal, serveOn } from "./support/callers.ts";
import { unwrapRest } from "./support/http.ts";

async function setUp() {
  const caller = await serveOn("HTTP+JSON", asker());
  const request = (method, path, body = undefined, extra = {}) => {
    const headers = { "a2a-version": "1.0", "content-type": "application/json", ...extra };
    return fetch(`${caller.server.url}/rest${path}`, { method, headers, body });
  };
  const call = async (...given) => {
    const response = await request(...given);
    return unwrapRest(await response.json(), response.status);
  };
  return { caller, request, call, id: (await caller.send("ask")).id };
}

test.each(["GET :subscribe", "POST :subscribe", "POST %3Asubscribe"])("%s subscribes", async (route) => {
  const { caller, request, id } = await setUp();
  const [verb, suffix] = route.split(" ");
  const response = await request(verb, `/tasks/${id}${suffix}`);
  await caller.cancel(id);
  expect(await response.text()).toMatch(/INPUT_REQUIRED.*CANCELED/s);
});

test.each([undefined, "null", "{}", '{"id":"another"}'])("the body %s cancels the task in the path", async (body) => {
  const { call, id } = await setUp();
  expect(await call("POST", `/tasks/${id}:cancel`, body)).toMatchObject({
    id,
    status: { state: "TASK_STATE_CANCELED" },
  });
});

test("a GET never cancels, and is told the right verb", async () => {
  const { caller, request, id } = await setUp();
  const response = await request("GET", `/tasks/${id}:cancel`);
  expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
  expect((await response.json()).error.code).toBe(405);
  expect(await caller.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");
});

test("an error is a google.rpc.Status", async () => {
  const { request } = await setUp();
  const info = { reason: "TASK_NOT_FOUND", domain: "a2a-protocol.org", metadata: { taskId: "t1" } };
  expect(await (await request("GET", "/tasks/t1")).json()).toEqual({
    error: {
      code: 404,
      status: "NOT_FOUND",
      message: expect.stringContaining("t1"),
      details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", ...info }],
    },
  });
});

test.each(["", "/", "/tasks/t1:pause", "/tasks/t1/artifacts/a1"])("the path %j is told the real ones", async (path) => {
  const { call } = await setUp();
  const error = await refusal(call("GET", path));
  expect(error).toMatchObject({ status: 404, message: expect.stringContaining("/message:send") });
});

test("0.3 on REST is refused by name, never converted", async () => {
  const { call } = await setUp();
  const body = JSON.stringify({ message: { messageId: "m1", role: "ROLE_USER", content: [{ text: "hi" }] } });
  expect(await refusal(call("POST", "/v1/message:send", body, { "a2a-version": "" }))).toMatchObject({
    code: "VERSION_NOT_SUPPORTED",
    message: expect.stringMatching(/0\.3.*HTTP\+JSON/),
  });
});

test.each([
  ["*/*", "application/a2a+json"],
  ["application/json", "application/json"],
  ["Application/JSON", "application/json"],
  ["application/json, application/a2a+json", "application/a2a+json"],
])("Accept: %s is answered as %s", async (accept, type) => {
  const { request } = await setUp();
  for (const path of ["/tasks", "/tasks/t1"]) {
    expect((await request("GET", path, undefined, { accept })).headers.get("content-type")).toBe(type);
  }
});

test("the version may be in the query, and an empty parameter is an absent one", async () => {
  const { caller } = await setUp();
  const query = "A2A-Version=1.0&status=&pageSize=&pageToken=&includeArtifacts=&statusTimestampAfter=";
  expect(await (await fetch(`${caller.server.url}/rest/tasks?${query}`)).json()).toMatchObject({ totalSize: 1 });
});

test.each([
  ["/tasks/%E0%A4", "id"],
  ["/tasks?contextId=%E0%A4", "contextId"],
  ["/tasks?pageSize=ten", "pageSize"],
  ["/tasks?pageSize=0x10", "pageSize"],
  ["/tasks?includeArtifacts=yes", "includeArtifacts"],
  ["/tasks?statusTimestampAfter=yesterday", "statusTimestampAfter"],
  ["/tasks?statusTimestampAfter=2026-02-30T00:00:00Z", "statusTimestampAfter"],
  ["/tasks?status=TASK_STATE_FAILED&status=TASK_STATE_WORKING", "status"],
  ["/tasks?contextId=a&contextId=b", "contextId"],
])("%s is refused by name", async (path, field) => {
  const { call } = await setUp();
  expect(await refusal(call("GET", path))).toMatchObject({ status: 400, fields: [field] });
});
