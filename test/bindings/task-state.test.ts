import { describe, expect, test } from "vitest";
import { collect, textOf } from "../support/rpc.ts";
import { agent, asker, echo, gated } from "./support/agents.ts";
import { BINDINGS, callerOf, refusal, serveOn, stateOf, TOKENS } from "./support/callers.ts";

const interviewer = agent({
  async run(task) {
    const depot = await task.ask("depot", "Which depot?");
    const day = await task.ask("day", "Which day?");
    return `${depot.text} on ${day.text}`;
  },
});

describe.each(BINDINGS)("answers on %s", (binding) => {
  test("three messages stay on one task, and all of them in its history", async () => {
    const caller = await serveOn(binding, interviewer);
    const { id: taskId, contextId, status } = await caller.send("book");
    expect(status).toMatchObject({ state: "TASK_STATE_INPUT_REQUIRED", message: { taskId, contextId } });
    await caller.send("Leith", { taskId, contextId });
    const task = await caller.send("Monday", { taskId });
    expect(task).toMatchObject({ id: taskId, contextId, status: { state: "TASK_STATE_COMPLETED" } });
    expect(textOf(task.artifacts[0])).toBe("Leith on Monday");
    expect(task.history.map(textOf)).toEqual(["book", "Which depot?", "Leith", "Which day?", "Monday"]);
    expect(new Set(task.history.map(({ messageId }) => messageId)).size).toBe(5);
  });

  test("an answer that names an earlier question is refused", async () => {
    const caller = await serveOn(binding, interviewer);
    const naming = ({ id, status }) => ({ taskId: id, metadata: { questionId: status.message.metadata.questionId } });
    const first = await caller.send("book");
    const second = await caller.send("Leith", naming(first));
    expect(await refusal(caller.send("Oban", naming(first)))).toMatchObject({
      code: "INVALID_PARAMS",
      fields: ["message.metadata.questionId"],
    });
    expect(await caller.get(first.id)).toEqual(second);
    expect(textOf((await caller.send("Monday", naming(second))).artifacts[0])).toBe("Leith on Monday");
  });

  test("an answer that is retried on another binding does not answer the next question", async () => {
    const caller = await serveOn(binding, interviewer);
    const fields = { taskId: (await caller.send("book")).id, messageId: "a1" };
    const task = await caller.send("Leith", fields);
    for (const other of BINDINGS) expect(await callerOf(other, caller.server).send("Leith", fields)).toEqual(task);
  });

  test("a reference to a paused task, or another context, does not answer it", async () => {
    const caller = await serveOn(binding, asker());
    const paused = await caller.send("ask");
    const other = await caller.send("Leith", { referenceTaskIds: [paused.id], contextId: paused.contextId });
    expect(other.id).not.toBe(paused.id);
    expect(await refusal(caller.send("Leith", { taskId: paused.id, contextId: "elsewhere" }))).toMatchObject({
      code: "INVALID_PARAMS",
      fields: ["message.contextId"],
    });
    expect(await caller.get(paused.id)).toEqual(paused);
  });

  test("of two answers at once, one is taken", async () => {
    const caller = await serveOn(binding, asker());
    const { id: taskId } = await caller.send("ask");
    const results = await Promise.allSettled(["Leith", "Oban"].map((depot) => caller.send(depot, { taskId })));
    expect(results.map(({ reason }) => reason?.code ?? "taken").sort()).toEqual(["UNSUPPORTED_OPERATION", "taken"]);
    expect((await caller.get(taskId)).history).toHaveLength(3);
  });

  test("a working or an ended task takes no message, and runs once", async () => {
    const { agent, open, signals } = gated();
    const caller = await serveOn(binding, agent);
    const { id: taskId } = await caller.start("go");
    await expect.poll(() => caller.state(taskId)).toBe("TASK_STATE_WORKING");
    const refused = (why) => ({ code: "UNSUPPORTED_OPERATION", message: expect.stringContaining(why) });
    expect(await refusal(caller.send("more", { taskId }))).toMatchObject(refused("working"));
    open();
    await expect.poll(() => caller.state(taskId)).toBe("TASK_STATE_COMPLETED");
    expect(await refusal(caller.stream("more", { taskId }))).toMatchObject(refused("completed"));
    expect((await caller.get(taskId)).history).toHaveLength(1);
    expect(signals).toHaveLength(1);
  });
});

describe.each(BINDINGS)("cancel on %s", (binding) => {
  test("ends a task whose agent ignores it, and records who and why", async () => {
    const { agent, open, signals } = gated();
    const caller = await serveOn(binding, agent, { tokens: TOKENS });
    const blocked = caller.send("go");
    await expect.poll(async () => (await caller.list({ includeArtifacts: true })).tasks[0]?.artifacts).toHaveLength(1);
    const [{ id }] = (await caller.list()).tasks;
    const events = await caller.subscribe(id);

    const task = await caller.cancel(id, { reason: "Found it 📦" });
    expect(task.status.state).toBe("TASK_STATE_CANCELED");
    expect(task.status.message.metadata).toEqual({ canceledBy: "alice", reason: "Found it 📦" });
    expect(task.artifacts).toMatchObject([{ parts: [{ text: "North" }], metadata: { incomplete: true } }]);
    await expect.poll(() => signals[0].aborted).toBe(true);
    open();
    expect(await blocked).toEqual(task);
    expect(stateOf((await collect(events)).at(-1))).toBe("TASK_STATE_CANCELED");
    expect(await caller.get(id)).toEqual(task);
  });

  test("ends a paused task, which then takes no answer and no second cancel", async () => {
    const caller = await serveOn(binding, asker());
    const { id } = await caller.send("ask");
    expect((await refusal(caller.cancel(id, { reason: 5 }))).fields).toEqual(["metadata.reason"]);
    expect((await caller.cancel(id)).status.state).toBe("TASK_STATE_CANCELED");
    expect((await refusal(caller.send("Leith", { taskId: id }))).code).toBe("UNSUPPORTED_OPERATION");
    expect((await refusal(caller.cancel(id))).code).toBe("TASK_NOT_CANCELABLE");
  });

  test("in a race with completion, the caller is told who won", async () => {
    const caller = await serveOn(binding, echo());
    const race = async () => {
      const { id } = await caller.start("go");
      const told = await caller.cancel(id).then(
        ({ status }) => status.state,
        ({ code }) => code === "TASK_NOT_CANCELABLE" && "TASK_STATE_COMPLETED",
      );
      const states = (await collect(await caller.subscribe(id, 1))).map(stateOf);
      expect([states.at(-1), await caller.state(id)]).toEqual([told, told]);
    };
    await Promise.all(Array.from({ length: 20 }, race));
  });
});
