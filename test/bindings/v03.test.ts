/** A2A 0.3 on JSON-RPC, as a second view of the same tasks. */
import { describe, expect, test } from "vitest";
import { collect } from "../support/rpc.ts";
import { agent, asker, echo } from "./support/agents.ts";
import { callerOf, refusal, serveOn } from "./support/callers.ts";

const text = (value) => ({ kind: "text", text: value });
const sending = (parts, fields = {}, configuration = undefined) => ({
  message: { kind: "message", messageId: crypto.randomUUID(), role: "user", parts: [parts].flat(), ...fields },
  configuration,
});

async function setUp(definition, options = {}) {
  const current = await serveOn("JSONRPC", definition, options);
  const old = callerOf("JSONRPC", current.server, { headers: { "a2a-version": undefined } });
  return { current, old, events: async (...request) => (await old.open(...request)).events };
}

const PARTS = [
  [text(""), { text: "" }],
  [
    { ...text("🌊\u0000"), metadata: { a: 1 } },
    { text: "🌊\u0000", metadata: { a: 1 } },
  ],
  [
    { kind: "file", file: { bytes: "AP8=", name: "a.png", mimeType: "image/png" } },
    { raw: "AP8=", filename: "a.png", mediaType: "image/png" },
  ],
  [{ kind: "file", file: { uri: "https://files.example/a" } }, { url: "https://files.example/a" }],
  [{ kind: "data", data: { value: 1 } }, { data: { value: 1 } }],
  [{ kind: "data", data: { value: null }, metadata: { data_part_compat: true } }, { data: null }],
];

test("each part is stored as 1.0 and comes back as 0.3, and a retry may change version", async () => {
  const { current, old } = await setUp(echo());
  const [before, after] = [PARTS.map(([part]) => part), PARTS.map(([, part]) => part)];
  const task = await old.call("message/send", sending(before, { messageId: "m1" }));
  expect(task).toMatchObject({
    kind: "task",
    status: { state: "completed" },
    history: [{ kind: "message", role: "user" }],
  });
  expect(task.artifacts[0].parts).toEqual(before);
  expect((await current.get(task.id)).artifacts[0].parts).toEqual(after);
  expect((await current.send(after, { messageId: "m1" })).id).toBe(task.id);
  expect(await old.call("tasks/get", { id: task.id }, { "a2a-version": "0.3.0" })).toEqual(task);
});

test("a direct reply is the bare message", async () => {
  const { old } = await setUp(agent({ reply: () => "Hello" }));
  const reply = await old.call("message/send", sending(text("hi")));
  expect(reply).toMatchObject({ kind: "message", role: "agent", parts: [text("Hello")] });
});

test("blocking: false returns at once, and historyLength holds", async () => {
  const { old } = await setUp(echo());
  const task = await old.call("message/send", sending(text("hi"), {}, { blocking: false, historyLength: 0 }));
  expect(task.status.state).toBe("submitted");
  expect(task).not.toHaveProperty("history");
});

test("final is true on the status that closes a stream, and on no other", async () => {
  const { old, events } = await setUp(asker());
  const outline = (all) => all.map(({ kind, status, final }) => [kind, status?.state, final].join(" ").trim());
  const asked = await collect(await events("message/stream", sending(text("ask"))));
  expect(outline(asked)).toEqual([
    "task submitted",
    "status-update working false",
    "status-update input-required true",
  ]);
  const [{ id }] = asked;
  const subscription = await events("tasks/resubscribe", { id }, { "last-event-id": "2" });
  await old.call("message/send", sending(text("Leith"), { taskId: id }));
  expect(outline(await collect(subscription))).toEqual([
    "task working",
    "status-update input-required false",
    "status-update working false",
    "artifact-update",
    "status-update completed true",
  ]);
});

test.each(["x-a2a-extensions", "a2a-extensions"])("a required extension may be named in %s", async (header) => {
  const { old } = await setUp(echo({ extensions: [{ uri: "urn:test:terms", required: true }] }));
  const { headers } = await old.unary("message/send", sending(text("hi")), { [header]: "urn:test:terms" });
  expect(headers[header]).toBe("urn:test:terms");
});

test("the extended card has the fields of 0.3", async () => {
  const { current, old } = await setUp(echo({ extendedCard: { description: "For staff" } }), { allowAnonymous: true });
  expect(await old.call("agent/getAuthenticatedExtendedCard")).toMatchObject({
    description: "For staff",
    protocolVersion: "0.3.0",
    url: `${current.server.url}/rpc`,
  });
});

describe("errors", () => {
  test.each([
    ["message.role", sending(text("hi"), { role: "ROLE_USER" })],
    ["message.parts", sending([])],
    ["message.parts[0]", sending([null])],
    ["message.parts[0].kind", sending({ text: "hi" })],
    ["message.parts[0].text", sending(text(5))],
    ["message.parts[0].data", sending({ kind: "data", data: [1] })],
    ["message.parts[0].file", sending({ kind: "file" })],
    ["message.parts[0].file", sending({ kind: "file", file: { bytes: "AA==", uri: "https://files.example/a" } })],
    ["message.parts[0].file.bytes", sending({ kind: "file", file: { bytes: "@@@" } })],
    ["message.parts[0].file.uri", sending({ kind: "file", file: { uri: "a.pdf" } })],
    ["message.parts[0].file.mimeType", sending({ kind: "file", file: { bytes: "", mimeType: 5 } })],
    ["configuration.blocking", sending(text("hi"), {}, { blocking: "false" })],
  ])("name %s as 0.3 writes it (case %#)", async (field, request) => {
    const { current, old } = await setUp(echo());
    expect(await refusal(old.call("message/send", request))).toMatchObject({ status: -32602, fields: [field] });
    expect((await current.list()).totalSize).toBe(0);
  });

  test("keep their codes", async () => {
    const { old } = await setUp(echo({ pushNotifications: false }));
    const statusOf = async (method, params) => (await refusal(old.call(method, params))).status;
    const { id } = await old.call("message/send", sending(text("hi")));
    expect(await statusOf("tasks/get", { id: "t1" })).toBe(-32001);
    expect(await statusOf("tasks/cancel", { id })).toBe(-32002);
    for (const verb of ["set", "get", "list", "delete"]) {
      expect(await statusOf(`tasks/pushNotificationConfig/${verb}`, { id })).toBe(-32003);
    }
    const push = { pushNotificationConfig: { url: "https://hooks.example/a2a" } };
    expect(await statusOf("message/send", sending(text("hi"), {}, push))).toBe(-32003);
    expect(await statusOf("tasks/list", {})).toBe(-32601);
  });

  test("a server with 0.3 turned off says so", async () => {
    const { old } = await setUp(echo(), { a2aVersions: ["1.0"] });
    expect(await refusal(old.call("message/send", sending(text("hi"))))).toMatchObject({
      status: -32009,
      metadata: { supportedVersions: "1.0" },
    });
  });
});
