import { Rejected } from "errand";
import { describe, expect, test } from "vitest";
import { collect, textOf, userMessage } from "../support/rpc.ts";
import { agent, asker, echo, gated } from "./support/agents.ts";
import { BINDINGS, callerOf, refusal, serveOn, stateOf } from "./support/callers.ts";

const PARTS = [
  { text: "" },
  { text: "\uFEFFMarées 🌊 潮 \u0000 end\r\n\ndata: x\u2028" },
  { text: "# Title", mediaType: "text/markdown", metadata: { lang: "en" } },
  { raw: "AP/+gA==", filename: "📦.bin", mediaType: "application/octet-stream" },
  { raw: "" },
  { url: "https://files.example/a%20b.pdf?x=1", filename: "a b.pdf" },
  { data: null },
  { data: false },
  { data: 0 },
  { data: "" },
  { data: [] },
  { data: {} },
  { data: { snake_key: [1.5, null, { "": "\u0000", parts: [{}] }], nothing: null } },
];

describe.each(BINDINGS)("messages on %s", (binding) => {
  test("a blocking send gives the ended task, as GetTask does", async () => {
    const caller = await serveOn(binding, echo());
    const message = userMessage("hello", { metadata: { a: 1 }, extensions: ["urn:x"] });
    const { task } = await caller.call("SendMessage", { message });
    expect(task).toEqual({
      id: expect.any(String),
      contextId: expect.any(String),
      status: { state: "TASK_STATE_COMPLETED", timestamp: expect.stringMatching(/^\d{4}-.*\.\d{3}Z$/) },
      artifacts: [{ artifactId: expect.any(String), name: "result", parts: [{ text: "hello" }] }],
      history: [{ ...message, taskId: task.id, contextId: task.contextId }],
    });
    expect(await caller.get(task.id)).toEqual(task);
  });

  test("every kind of part comes back unchanged, on every binding", async () => {
    const caller = await serveOn(binding, echo());
    const task = await caller.send(PARTS);
    expect(task.artifacts[0].parts).toEqual(PARTS);
    expect(task.history[0].parts).toEqual(PARTS);
    for (const other of BINDINGS) expect(await callerOf(other, caller.server).get(task.id)).toEqual(task);
    expect((await caller.list({ includeArtifacts: true })).tasks).toEqual([task]);
  });

  test("every kind of part comes back unchanged in the events of a stream", async () => {
    const run = async (task) => {
      await task.progress(PARTS);
      return PARTS;
    };
    const events = await collect(await (await serveOn(binding, agent({ run }))).stream(PARTS));
    const holders = events.flatMap(
      ({ task, statusUpdate, artifactUpdate }) =>
        task?.history ?? statusUpdate?.status.message ?? artifactUpdate?.artifact ?? [],
    );
    expect(holders.map(({ parts }) => parts)).toEqual([PARTS, PARTS, PARTS]);
  });

  test("a direct reply is one Message, streamed or not, and makes no task", async () => {
    const caller = await serveOn(binding, agent({ reply: (input) => input.message.parts }));
    const message = { messageId: expect.any(String), contextId: "c1", role: "ROLE_AGENT", parts: PARTS };
    const request = { message: userMessage(PARTS, { contextId: "c1" }) };
    expect(await caller.call("SendMessage", request)).toEqual({ message });
    expect(await collect(await caller.stream(PARTS, { contextId: "c1" }))).toEqual([{ message }]);
    expect((await caller.list()).totalSize).toBe(0);
  });

  test("a message of 110 kB is an ordinary one", async () => {
    const text = "tide ".repeat(22_000);
    expect(textOf((await (await serveOn(binding, echo())).send(text)).artifacts[0])).toBe(text);
  });

  test("returnImmediately gives the task while its work goes on", async () => {
    const { agent, open } = gated();
    const caller = await serveOn(binding, agent);
    const { id, status } = await caller.start("go");
    expect(status.state).toBe("TASK_STATE_SUBMITTED");
    await expect.poll(() => caller.state(id)).toBe("TASK_STATE_WORKING");
    open();
    await expect.poll(() => caller.state(id)).toBe("TASK_STATE_COMPLETED");
  });

  test("an agent that throws at once fails under a real id, and its text stays in the log", async () => {
    const run = () => {
      throw new Error("the password is swordfish");
    };
    const caller = await serveOn(binding, agent({ run }));
    const task = await caller.send("go");
    expect(task.status.state).toBe("TASK_STATE_FAILED");
    expect(await caller.get(task.id)).toEqual(task);
    const events = await collect(await caller.stream("go"));
    expect(stateOf(events.at(-1))).toBe("TASK_STATE_FAILED");
    expect(await caller.state(events[0].task.id)).toBe("TASK_STATE_FAILED");
    expect(JSON.stringify([task, events])).not.toContain("swordfish");
    const logged = caller.server.logs.find(({ reference }) => reference === task.status.message.metadata.reference);
    expect(logged.error.message).toContain("swordfish");
  });

  test("a rejection carries its reason", async () => {
    const caller = await serveOn(binding, agent({ run: () => Promise.reject(new Rejected("Not on Sundays")) }));
    expect((await caller.send("go")).status).toMatchObject({
      state: "TASK_STATE_REJECTED",
      message: { role: "ROLE_AGENT", parts: [{ text: "Not on Sundays" }] },
    });
  });

  test("historyLength gives all, the latest or none of the history", async () => {
    const caller = await serveOn(binding, asker());
    const { id } = await caller.send("ask");
    const answered = await caller.send("Leith", { taskId: id }, { historyLength: 1 });
    expect(answered.history.map(textOf)).toEqual(["Leith"]);
    const history = async (historyLength) => (await caller.get(id, { historyLength })).history?.map(textOf);
    expect(await history(undefined)).toEqual(["ask", "Which depot?", "Leith"]);
    expect(await history(99)).toEqual(["ask", "Which depot?", "Leith"]);
    expect(await history(2)).toEqual(["Which depot?", "Leith"]);
    expect(await history(0)).toBeUndefined();
    expect((await caller.list({ historyLength: 1 })).tasks[0].history.map(textOf)).toEqual(["Leith"]);
    expect(await caller.send("hi", {}, { historyLength: 0 })).not.toHaveProperty("history");
    const [first] = await collect(await caller.stream("hi", {}, { historyLength: 0 }));
    expect(first.task).not.toHaveProperty("history");
  });

  test("a context joins tasks, and a message without one starts another", async () => {
    const run = async (task) => ({ data: (await task.conversation()).map(textOf) });
    const caller = await serveOn(binding, agent({ run }));
    const first = await caller.send("one");
    const second = await caller.send("two", { contextId: first.contextId });
    const apart = await caller.send("three");
    expect(second.id).not.toBe(first.id);
    expect(second.contextId).toBe(first.contextId);
    expect(second.artifacts[0].parts[0].data).toContain("one");
    expect(apart.contextId).not.toBe(first.contextId);
    expect(apart.artifacts[0].parts[0].data).toEqual([]);
  });

  test("the agent gets referenceTaskIds and the request's metadata and output modes", async () => {
    const run = ({ input, metadata, acceptedOutputModes }) => ({
      data: [input.message.referenceTaskIds, metadata, acceptedOutputModes],
    });
    const { task } = await (await serveOn(binding, agent({ run }))).call("SendMessage", {
      message: userMessage("again", { referenceTaskIds: ["t1", "t2"] }),
      metadata: { trace: 7 },
      configuration: { acceptedOutputModes: ["application/json"] },
    });
    expect(task.artifacts[0].parts[0].data).toEqual([["t1", "t2"], { trace: 7 }, ["application/json"]]);
    expect(task.history[0].referenceTaskIds).toEqual(["t1", "t2"]);
  });

  test("media types are held against what the agent takes and delivers", async () => {
    const caller = await serveOn(binding, echo({ inputModes: ["text/plain", "image/*"], outputModes: ["text/plain"] }));
    const wrongInput = await refusal(caller.send(["hi", { data: 1 }]));
    expect(wrongInput.code).toBe("CONTENT_TYPE_NOT_SUPPORTED");
    expect(wrongInput.message).toMatch(/parts\[1\].*application\/json/);
    const wrongOutput = await refusal(caller.stream("hi", {}, { acceptedOutputModes: ["audio/ogg"] }));
    expect(wrongOutput.code).toBe("CONTENT_TYPE_NOT_SUPPORTED");
    expect((await caller.list()).totalSize).toBe(0);

    const parts = [
      { text: "hi", mediaType: "Text/Plain; charset=utf-8" },
      { raw: "AA==", mediaType: "image/png" },
    ];
    const task = await caller.send(parts, {}, { acceptedOutputModes: ["audio/ogg", "text/*"] });
    expect(task.status.state).toBe("TASK_STATE_COMPLETED");
  });

  test("a retry on any binding gets the first one's task, and other parts are a new message", async () => {
    let runs = 0;
    const caller = await serveOn(binding, agent({ run: () => `Booking ${++runs}` }));
    const fields = { messageId: "m1" };
    const task = await caller.send([...PARTS, { data: { a: 1, b: 2 } }], fields);
    for (const other of BINDINGS) {
      const retrier = callerOf(other, caller.server);
      const parts = [...PARTS, { data: { b: 2, a: 1 } }];
      expect(await retrier.send(parts, fields)).toEqual(task);
      const events = await collect(await retrier.stream(parts, fields));
      expect([events[0].task.id, stateOf(events.at(-1))]).toEqual([task.id, "TASK_STATE_COMPLETED"]);
    }
    expect(runs).toBe(1);
    expect((await caller.send("other", fields)).id).not.toBe(task.id);
  });
});

test("one message that arrives on all bindings at once makes one task", async () => {
  const { server, list } = await serveOn("JSONRPC", echo());
  const tasks = await Promise.all(BINDINGS.map((one) => callerOf(one, server).send("book", { messageId: "m1" })));
  expect(new Set(tasks.map(({ id }) => id)).size).toBe(1);
  expect((await list()).totalSize).toBe(1);
});
