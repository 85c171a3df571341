/** Executors that misbehave, and arguments that are wrong. */
import { AgentEvent } from "@a2a-js/sdk/server";
import { Rejected } from "errand";
import { fromExecutor } from "errand/integrations";
import { expect, test } from "vitest";
import { underTest } from "../support/agent.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { CARD, executorOf, forever, publisher } from "./executors.ts";

function running(work, onCancel, options) {
  const executor = executorOf(work, onCancel);
  return { ...executor, agent: underTest(fromExecutor(executor, CARD, options)) };
}

const circular = {};
circular.self = circular;

test.each([
  [
    "a task of its own making",
    (out) => out.snapshot("WORKING", "", { id: "mine" }),
    /task event for "mine".*requestContext.taskId/,
  ],
  [
    "an update for another task",
    (out) => out.status("COMPLETED", "", { taskId: "other" }),
    /statusUpdate event for "other"/,
  ],
  ["an event of 0.3", (_out, _context, bus) => bus.publish({ kind: "status-update" }), /no event.*AgentEvent/],
  [
    "a part in the shape of JSON, whose text the SDK would drop",
    (_out, _context, bus) => bus.publish(AgentEvent.artifactUpdate({ artifact: { parts: [{ text: "Lost" }] } })),
    /part with "text" and no content.*Part.fromJSON/,
  ],
  [
    "a part of 0.3",
    (_out, _context, bus) => {
      const message = { parts: [{ kind: "file", file: { uri: "https://example.com/a" } }] };
      bus.publish(AgentEvent.statusUpdate({ status: { state: 2, message } }));
    },
    /part with "file" and no content/,
  ],
  ["nothing at all as an event", (_out, _context, bus) => bus.publish(), /no event/],
  ["a state that there is not", (out) => out.status("DONE"), /status.state must be one of/],
  ["an update with no artifact", (_out, _context, bus) => bus.publish(AgentEvent.artifactUpdate({})), /artifact /],
  ["data that is no JSON", (out) => out.artifact("a", { data: circular }), /cannot be written as JSON/],
  ["a file with no address", (out) => out.artifact("a", { url: "report.pdf" }), /url must be/],
])("to publish %s fails the task with the reason, and stops the executor", async (_what, work, reason) => {
  const { agent, cancels } = running((...given) => {
    work(...given);
    return forever();
  });
  const task = await agent.send("go");
  expect(task).toMatchObject({ state: "failed", status: expect.stringMatching(reason) });
  expect(cancels).toEqual([task.id]);
});

test.each([
  ["having published nothing", () => {}],
  ["while working", (out) => [out.open(), out.status("WORKING")]],
  ["by finishing its bus", (out, _context, bus) => Promise.all([out.open(), bus.finished(), forever()])],
])("to return %s fails the task, which would otherwise never end", async (_how, work) => {
  const { agent, cancels } = running(work);
  expect(await agent.send("go")).toMatchObject({
    state: "failed",
    status: expect.stringContaining("without an answer"),
  });
  expect(cancels).toEqual([]);
});

test.each([
  ["a terminal state", (out) => out.status("COMPLETED"), "completed"],
  ["a question", (out) => out.status("INPUT_REQUIRED", "Which?"), "input-required"],
  ["execute has returned", (out) => out.open(), "failed"],
])("what comes after %s is dropped, and logged once", async (_what, work, state) => {
  let late;
  const { agent } = running((out) => {
    work(out);
    late = out;
  });
  const task = await agent.send("go");
  const events = await agent.events(task);
  late.artifact("late", "late");
  late.status("REJECTED");
  expect((await agent.get(task)).state).toBe(state);
  expect(await agent.events(task)).toEqual(events);
  expect(agent.logs.filter(({ message }) => message.includes("after its turn"))).toMatchObject([{ taskId: task.id }]);
});

test("the first terminal state wins, at once, over a second and over a throw", async () => {
  const door = gate();
  const { agent } = running(async (out) => {
    out.status("COMPLETED", "Done");
    out.status("FAILED");
    await door.opened;
    throw new Error("In the clean-up");
  });
  expect(await agent.send("go")).toMatchObject({ state: "completed", status: "Done" });
  door.open();
  await expect.poll(() => agent.logs.at(-1).error?.message).toBe("In the clean-up");
});

test("an exception's text goes to the log alone, unless it is one of Errand's", async () => {
  const errors = [new Error("password=hunter2"), new Rejected("Not for you")];
  const { agent, cancels } = running(() => Promise.reject(errors.shift()));
  const { status, task } = await agent.send("go");
  expect(JSON.stringify(task)).not.toContain("hunter2");
  expect(status).toContain(agent.logs.find(({ reference }) => reference).reference);
  expect(JSON.stringify(agent.logs)).toContain("hunter2");
  expect(await agent.send("go")).toMatchObject({ state: "rejected", status: "Not for you" });
  expect(cancels).toEqual([]);
});

test("ids, roles and parts that are left out are filled in, and an object may be used again", async () => {
  const { agent } = running((_out, _context, bus) => {
    const part = { content: { $case: "data", value: { at: new Date(0) } } };
    const update = { contextId: "mine", artifact: { parts: [part] } };
    bus.publish(AgentEvent.artifactUpdate(update));
    part.content.value.at = "changed";
    bus.publish(AgentEvent.artifactUpdate({ artifact: {}, append: true, lastChunk: true }));
    const message = { parts: [{ content: { $case: "text", value: "Done" } }] };
    bus.publish(AgentEvent.statusUpdate({ status: { state: 3, message } }));
  });
  const { task } = await agent.send("go", { contextId: "chat" });
  expect(task.artifacts).toEqual([{ artifactId: "result", parts: [{ data: { at: "1970-01-01T00:00:00.000Z" } }] }]);
  expect(task.status.message).toMatchObject({ taskId: task.id, contextId: "chat", role: "ROLE_AGENT" });
});

test("a Message ends a task that is under way, and is the next question of one that is paused", async () => {
  const { agent } = running((out, { task, userMessage }) => {
    if (!task) return out.status("INPUT_REQUIRED", "How many?");
    if (userMessage.parts[0].content.value === "some") return out.reply("A number, please");
    out.status("WORKING");
    out.reply("Ordered");
  });
  const task = await agent.send("go");
  expect(await agent.answer(task, "some")).toMatchObject({ state: "input-required", status: "A number, please" });
  const ended = await agent.answer(task, "3");
  expect(ended.state).toBe("completed");
  expect(ended.task.history.map(textOf)).toEqual(["go", "How many?", "some", "A number, please", "3", "Ordered"]);
});

test("cancelTask gets the bus of the running execute, and cannot refuse", async () => {
  const buses = [];
  const { agent } = running(
    (out, _context, bus) => Promise.all([buses.push(bus), out.open(), forever()]),
    (bus) => {
      buses.push(bus);
      publisher({}, bus).status("COMPLETED");
      throw new Error("Too late to cancel");
    },
  );
  expect((await agent.cancel(await agent.start("go"))).state).toBe("canceled");
  await expect.poll(() => agent.logs).toMatchObject([{ error: { message: "Too late to cancel" } }]);
  expect(buses[1]).toBe(buses[0]);
});

test("the agent's timeout and the input deadline each fail the task, and call cancelTask", async () => {
  const { agent, cancels } = running(
    (out, { userMessage }) =>
      userMessage.parts[0].content.value === "ask"
        ? out.status("INPUT_REQUIRED")
        : Promise.all([out.open(), forever()]),
    undefined,
    { timeout: "1h", inputTimeout: "10m" },
  );
  const tasks = [await agent.send("ask"), await agent.start("hang")];
  await agent.advance("1h");
  expect((await agent.get(tasks[0])).status).toBe("Nobody answered within 10m.");
  expect((await agent.get(tasks[1])).status).toMatch(/timed out/);
  expect(cancels).toEqual(tasks.map(({ id }) => id));
});

test("a card is read as loosely as the SDK reads it", () => {
  const card = {
    ...CARD,
    provider: { organization: "Acme", url: "" },
    documentationUrl: "",
    defaultInputModes: ["text", "text/plain"],
    defaultOutputModes: ["text", "task-status"],
    skills: [{ id: "file", name: "Filing", description: "", tags: [], inputModes: [] }],
  };
  const { turns, extensions, ...description } = JSON.parse(
    JSON.stringify(fromExecutor(executorOf(), card, { id: "desk" })),
  );
  expect(description).toEqual({
    id: "desk",
    name: "Clerk",
    description: "Does as the test says",
    version: "2.1.0",
    inputModes: ["text/plain"],
    outputModes: ["text/plain", "*/*"],
    skills: [{ id: "file", name: "Filing", description: "Filing" }],
  });
});

test.each([
  [[class {}, CARD], "Pass an instance"],
  [[CARD, executorOf()], "Call fromExecutor(executor, card)"],
  [[executorOf()], "The executor's card is not valid: it "],
  [[executorOf(), { ...CARD, skills: [{}] }], "skills[0].id"],
  [[executorOf(), CARD, { rerunn: true }], 'has no option "rerunn" (there are: id, timeout, inputTimeout, rerun)'],
  [[executorOf(), CARD, { inputTimeout: "soon" }], "inputTimeout"],
])("wrong arguments are named: %#", (given, message) => {
  expect(() => fromExecutor(...given)).toThrow(message);
});

test.each(["__proto__", "constructor"])("an artifact with the id %s is marked when it breaks off", async (id) => {
  const { agent } = running((out) => {
    out.open();
    out.artifact(id, "Half", { append: true });
    out.status("FAILED");
  });
  expect((await agent.send("Go")).task.artifacts).toMatchObject([{ artifactId: id, metadata: { incomplete: true } }]);
});
