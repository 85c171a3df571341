import { describe, expect, test } from "vitest";
import list from "../../../examples/turns.ts";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { textOf } from "../../../test/support/rpc.ts";
import { gate } from "../../../test/support/server.ts";
import { Rejected } from "../../protocol/errors.ts";

const status = (state, text, more = {}) => ({ state: `TASK_STATE_${state}`, message: { parts: [{ text }] }, ...more });
const chunk = (artifactId, text, more = {}) => ({ artifact: { artifactId, parts: [{ text }] }, ...more });
const forever = () => new Promise(() => {});

function playing(play, options = {}, more = {}) {
  const [turns, stops] = [[], []];
  const executor = {
    inputTimeout: 60_000,
    stop: async (id) => void stops.push(id),
    async play(turn) {
      turns.push(turn);
      return play(turn);
    },
  };
  return { agent: underTest({ turns: executor, ...more }, options), turns, stops };
}

const reached = (agent, task, state) =>
  expect
    .poll(async () => (await agent.events(task)).findLast((event) => event.statusUpdate).statusUpdate.status.state)
    .toBe(`TASK_STATE_${state}`);

describe.each(MODES)("%s", (_name, mode) => {
  test("each turn is played once, and is given the task as it paused", async () => {
    const { agent, turns, stops } = playing((turn) => {
      turn.deliver(chunk("log", textOf(turn.message), { append: true }));
      const asked = turn.task?.metadata.asked ?? 0;
      return asked < 2
        ? status("INPUT_REQUIRED", "And?", { metadata: { asked: asked + 1 } })
        : status("COMPLETED", "So");
    }, mode);
    const task = await agent.send("a");
    await agent.answer(task, "b");
    const ended = await agent.answer(task, "c");
    expect(ended).toMatchObject({ state: "completed", text: "abc" });
    expect(ended.task.history.map(textOf)).toEqual(["a", "And?", "b", "And?", "c", "So"]);
    expect(turns.map((turn) => turn.task?.status.state)).toEqual([
      undefined,
      ...Array(2).fill("TASK_STATE_INPUT_REQUIRED"),
    ]);
    expect(stops).toEqual([]);
  });

  test("the manual's example keeps its list in the task", async () => {
    const agent = underTest(list, mode);
    const task = await agent.send("milk");
    await agent.answer(task, "eggs");
    expect(await agent.answer(task, "done")).toMatchObject({
      state: "completed",
      status: "2 items",
      text: "milk\neggs\n",
    });
  });

  test("a pause that nobody answers fails the task, and stops the executor", async () => {
    const { agent, stops } = playing(() => ({ state: "TASK_STATE_AUTH_REQUIRED" }), mode);
    const task = await agent.send("a");
    expect(task).toMatchObject({ state: "auth-required", status: "The agent needs authorization." });
    await expect(agent.provideCredential(task, "a secret")).rejects.toThrow("not waiting for a credential");
    await agent.advance("1m");
    expect(await agent.get(task)).toMatchObject({ state: "failed", status: "Nobody answered within 1m." });
    expect(stops).toEqual([task.id]);
  });
});

test("a direct ending is a Message only for a sender who has not been shown the task", async () => {
  const { agent } = playing((turn) => {
    if (textOf(turn.message) === "show") turn.report({ state: "TASK_STATE_WORKING" });
    return status("COMPLETED", "Hello", { direct: true });
  });
  expect(await agent.send("hide")).toMatchObject({ state: "replied", text: "Hello" });
  expect(await agent.send("show")).toMatchObject({ state: "completed", status: "Hello" });
});

describe("a pause in which the executor goes on running", () => {
  const waiting = (door) =>
    playing(async (turn) => {
      if (turn.task) return status("COMPLETED", "By the answer");
      turn.report(status("AUTH_REQUIRED", "Sign in"));
      await door.opened;
      turn.deliver(chunk("late", "late"));
      return status("COMPLETED", "By itself");
    });

  test("is ended by an answer, after which the first turn counts no more", async () => {
    const door = gate();
    const { agent, turns, stops } = waiting(door);
    const task = await agent.start("a");
    await agent.answer(task, "done");
    expect(turns.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    door.open();
    expect(await agent.get(task)).toMatchObject({ status: "By the answer", artifacts: {} });
    expect(stops).toEqual([]);
  });

  test("has the same deadline", async () => {
    const { agent, stops } = waiting(gate());
    const task = await agent.start("a");
    await agent.advance("1m");
    expect(await agent.get(task)).toMatchObject({ state: "failed", status: "Nobody answered within 1m." });
    expect(stops).toEqual([task.id]);
  });

  test("loses its deadline when the executor goes on", async () => {
    const door = gate();
    const { agent } = playing(async (turn) => {
      turn.report(status("AUTH_REQUIRED", "Sign in"));
      await door.opened;
      turn.report(status("WORKING", "Thanks"));
      await forever();
    });
    const task = await agent.start("a");
    door.open();
    await reached(agent, task, "WORKING");
    await agent.advance("1h");
    await expect(agent.answer(task, "done")).rejects.toThrow("is working and has asked nothing");
  });
});

test("an artifact that is left open is whole at a pause, and incomplete at a failure", async () => {
  const { agent } = playing((turn) => {
    turn.deliver(chunk(textOf(turn.message), "text"));
    return status(turn.task ? "FAILED" : "INPUT_REQUIRED", "So");
  });
  const { task } = await agent.answer(await agent.send("first"), "second");
  expect(task.artifacts.map(({ metadata }) => metadata)).toEqual([undefined, { incomplete: true }]);
});

test("what is over a limit fails the task, and stops the executor", async () => {
  const { agent, stops } = playing(
    (turn) => {
      for (const text of ["fits", "x".repeat(200), "dropped"]) turn.deliver(chunk("a", text, { append: true }));
      return forever();
    },
    { limits: { artifactBytes: 100 } },
  );
  const task = await agent.send("a");
  expect(task).toMatchObject({
    state: "failed",
    status: expect.stringContaining("limits.artifactBytes"),
    text: "fits",
  });
  expect(stops).toEqual([task.id]);
});

test("scan sees every part in order, and progress that it refuses is dropped", async () => {
  const scan = async ([{ text }], { direction }) => {
    if (text === "slow") await new Promise(setImmediate);
    if (text === "secret") throw new Rejected("No");
    return direction === "outgoing" ? text.toUpperCase() : undefined;
  };
  const { agent } = playing(
    (turn) => {
      turn.report(status("WORKING", "secret"));
      for (const text of ["slow", "quick"]) turn.deliver(chunk("a", text, { append: true }));
      return status("COMPLETED", "done");
    },
    { scan },
  );
  const { text, task } = await agent.send("a");
  expect([text, ...task.history.map(textOf)]).toEqual(["SLOWQUICK", "a", "DONE"]);
});

test("a reference is only to one's own task", async () => {
  const { agent, turns } = playing(() => status("COMPLETED", "So"));
  const ids = [(await agent.send("a", { caller: "ada" })).id, (await agent.send("b", { caller: "bo" })).id];
  await agent.send("c", { caller: "ada", referenceTaskIds: ids });
  expect(turns[2].referenceTasks.map(({ id }) => id)).toEqual([ids[0]]);
});

test.each([
  ["nothing", () => {}, "What the agent's play returned is not valid"],
  ["a state that ends no turn", () => status("WORKING", "So"), "state must be one of TASK_STATE_"],
  ["text for a message", () => ({ state: "TASK_STATE_COMPLETED", message: "So" }), "message must be an object"],
  ["a report that would end the task", (turn) => turn.report(status("COMPLETED", "So")), "one of TASK_STATE_WORKING"],
  ["a misspelt key", (turn) => turn.deliver(chunk("a", "b", { last: true })), 'has no option "last"'],
  ["an artifact with no id", (turn) => turn.deliver(chunk(undefined, "b")), "artifact.artifactId is required"],
  [
    "metadata that is not JSON",
    () => status("COMPLETED", "So", { metadata: { at: new Date() } }),
    "cannot be recorded",
  ],
])("an executor that gives %s fails its task, which says why", async (_, play, why) => {
  expect(await playing(play).agent.send("a")).toMatchObject({ state: "failed", status: expect.stringContaining(why) });
});

test("an executor may reuse the objects that it has handed over", async () => {
  const { agent } = playing((turn) => {
    const reused = chunk("a", "", { append: true });
    for (const text of ["x", "y"]) {
      reused.artifact.parts[0].text = text;
      turn.deliver(reused);
    }
    return status("COMPLETED", "So");
  });
  expect((await agent.send("a")).text).toBe("xy");
});

test("a pause that is returned as it was reported is asked once", async () => {
  const { agent } = playing((turn) => {
    turn.report(status("AUTH_REQUIRED", "Sign in"));
    return status("AUTH_REQUIRED", "Sign in");
  });
  expect((await agent.send("a")).task.history.map(textOf)).toEqual(["a", "Sign in"]);
});

test("a cancel aborts the turn's signal, and what the executor says after it is dropped", async () => {
  const { agent, turns, stops } = playing((turn) => {
    turn.report(status("WORKING", "Busy"));
    turn.signal.addEventListener("abort", () => turn.deliver(chunk("late", "late")));
    return forever();
  });
  const task = await agent.start("a");
  expect(await agent.cancel(task, "Enough")).toMatchObject({ state: "canceled", artifacts: {} });
  expect([turns[0].signal.reason.code, turns[0].skill, stops]).toEqual(["CANCELED", "test", [task.id]]);
});

test("the agent's timeout stops the executor once, in a turn or between two", async () => {
  for (const ending of [forever(), status("INPUT_REQUIRED", "And?")]) {
    const play = (turn) => turn.report(status("WORKING", "Busy")) ?? ending;
    const { agent, stops } = playing(play, {}, { timeout: "30s" });
    const task = await agent.start("a");
    if (ending.state) await reached(agent, task, "INPUT_REQUIRED");
    await agent.advance("30s");
    expect([(await agent.get(task)).state, stops]).toEqual(["failed", [task.id]]);
  }
});

test("a failure is never a direct Message", async () => {
  const { agent } = playing(() => status("FAILED", "No", { direct: true }));
  expect(await agent.send("a")).toMatchObject({ state: "failed", status: "No" });
});
