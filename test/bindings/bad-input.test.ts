/** Requests that parse, but whose fields are wrong, unusual or over a limit. */
import { describe, expect, test } from "vitest";
import { userMessage } from "../support/rpc.ts";
import { echo } from "./support/agents.ts";
import { BINDINGS, HTTP_BINDINGS, refusal, serveOn } from "./support/callers.ts";

const withMessage = (fields) => ({ message: userMessage("hi", fields) });
const withPart = (part) => withMessage({ parts: [part] });
const configured = (configuration) => ({ ...withMessage({}), configuration });
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

const ON_ANY_BINDING = [
  ["message", {}],
  ["message.parts", withMessage({ parts: [] })],
  ["message.parts[0]", withPart({})],
  ["message.parts[0]", withPart({ kind: "file", file: { uri: "https://files.example/a" } })],
  ["message.parts[0].url", withPart({ url: "a.pdf" })],
  ["message.role", withMessage({ role: "ROLE_BOSS" })],
  ["message.role", withMessage({ role: "ROLE_AGENT" })],
  ["message.role", withMessage({ role: undefined })],
  ["message.messageId", withMessage({ messageId: "" })],
  ["message.contextId", withMessage({ contextId: "c".repeat(1025) })],
  ["message.metadata.skillId", withMessage({ metadata: { skillId: "juggling" } })],
  ["configuration.historyLength", configured({ historyLength: -1 })],
];

/** Protobuf cannot say these. */
const IN_JSON = [
  ["message", { message: "hi" }],
  ["message.parts", withMessage({ parts: "x" })],
  ["message.parts[0]", withPart(null)],
  ["message.parts[0]", withPart("hi")],
  ["message.parts[0]", withPart({ text: "a", url: "https://files.example/a" })],
  ["message.parts[0].text", withPart({ text: 5 })],
  ["message.parts[0].text", withPart({ text: {} })],
  ["message.parts[0].raw", withPart({ raw: "@@@" })],
  ["message.parts[0].raw", withPart({ raw: { length: 10_000_000 } })],
  ["message.parts[0].metadata", withPart({ text: "a", metadata: [] })],
  ["message.role", withMessage({ role: "user" })],
  ["message.messageId", withMessage({ messageId: 7 })],
  ["message.taskId", withMessage({ taskId: ["t1"] })],
  ["message.metadata", withMessage({ metadata: "" })],
  ["message.referenceTaskIds", withMessage({ referenceTaskIds: "t1" })],
  ["message.extensions", withMessage({ extensions: [1] })],
  ["configuration", configured([])],
  ["configuration", configured("")],
  ["configuration.historyLength", configured({ historyLength: 1.5 })],
  ["configuration.historyLength", configured({ historyLength: true })],
  ["configuration.historyLength", configured({ historyLength: "" })],
  ["configuration.historyLength", configured({ historyLength: 2 ** 31 })],
  ["configuration.returnImmediately", configured({ returnImmediately: "false" })],
  ["configuration.returnImmediately", configured({ returnImmediately: "" })],
  ["configuration.returnImmediately", configured({ returnImmediately: 0 })],
];

describe.each(BINDINGS)("bad fields on %s", (binding) => {
  const status = [-32602, 400, 3][BINDINGS.indexOf(binding)];

  test.each([...ON_ANY_BINDING, ...(binding === "GRPC" ? [] : IN_JSON)])(
    "%s is named, and nothing is stored (case %#)",
    async (field, request) => {
      const caller = await serveOn(binding, echo());
      const expected = { code: "INVALID_PARAMS", status, fields: [field], message: expect.stringContaining(field) };
      expect(await refusal(caller.call("SendMessage", request))).toMatchObject(expected);
      expect(await refusal(caller.open("SendStreamingMessage", request))).toMatchObject(expected);
      expect((await caller.list()).totalSize).toBe(0);
    },
  );

  test("a thousand wrong parts get a short error", async () => {
    const caller = await serveOn(binding, echo());
    const error = await refusal(caller.send(Array(1000).fill({})));
    expect(error.fields[0]).toBe("message.parts[0]");
    expect(error.fields.length).toBeLessThanOrEqual(10);
    expect(error.message.length).toBeLessThan(2000);
  });

  test("parts and nesting are taken up to their limits, which a refusal names", async () => {
    const caller = await serveOn(binding, echo());
    expect(await refusal(caller.send(Array(1001).fill("a")))).toMatchObject({
      status,
      fields: ["message.parts"],
      message: expect.stringContaining("1000 (limits.messageParts)"),
    });
    expect(await refusal(caller.send({ data: nested(61) }))).toMatchObject({
      status,
      fields: [expect.stringContaining("message.parts[0].data")],
      message: expect.stringContaining("64 levels (limits.jsonDepth)"),
    });
    expect((await caller.list()).totalSize).toBe(0);
    expect((await caller.send(Array(1000).fill("a"))).artifacts[0].parts).toHaveLength(1000);
    expect((await caller.send({ data: nested(60) })).artifacts[0].parts).toEqual([{ data: nested(60) }]);
  });
});

describe.each(HTTP_BINDINGS)("other ways to write a request on %s", (binding) => {
  test("snake_case, enum numbers, quoted integers, nulls and URL-safe base64 are read", async () => {
    const caller = await serveOn(binding, echo());
    const parts = [{ raw: "-_8", media_type: "image/png", text: null }];
    const { task } = await caller.call("SendMessage", {
      message: { message_id: "m1", context_id: "c1", task_id: "", role: 1, parts, metadata: null },
      configuration: { history_length: "1", return_immediately: true },
    });
    expect(task.status.state).toBe("TASK_STATE_SUBMITTED");
    const stored = [{ raw: "+/8=", mediaType: "image/png" }];
    expect(task.history).toEqual([
      { messageId: "m1", contextId: "c1", taskId: task.id, role: "ROLE_USER", parts: stored },
    ]);
    expect(await caller.list({ context_id: "c2", page_size: 1, include_artifacts: true })).toMatchObject({
      pageSize: 1,
      totalSize: 0,
    });
  });

  test("unknown fields are ignored and not stored", async () => {
    const caller = await serveOn(binding, echo());
    const message = userMessage({ text: "hi", novel: 1 }, { novel: 2, kind: "message" });
    const { task } = await caller.call("SendMessage", { message, novel: 3, configuration: { novel: 4 } });
    expect(task.status.state).toBe("TASK_STATE_COMPLETED");
    expect(JSON.stringify(await caller.get(task.id, { novel: 5 }))).not.toMatch(/novel|kind/);
  });

  test("a key named __proto__ is data in data, and an unknown field elsewhere", async () => {
    const caller = await serveOn(binding, echo());
    const json = '{"__proto__":{"polluted":true},"constructor":{"prototype":{"polluted":true}}}';
    const task = await caller.send({ data: JSON.parse(json) }, { metadata: JSON.parse(json) });
    expect(JSON.stringify(task.artifacts[0].parts[0].data)).toBe(json);
    expect(JSON.stringify(task.history[0].metadata)).toBe(json);
    expect((await refusal(caller.send(JSON.parse('{"__proto__":{"text":"hi"}}')))).fields).toEqual([
      "message.parts[0]",
    ]);
    expect({}.polluted).toBeUndefined();
  });
});
