import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

const progressOf = async (agent, task) =>
  (await agent.events(task)).flatMap(({ statusUpdate }) => statusUpdate?.status.message?.parts[0].text ?? []);

describe.each(MODES)("a replay, %s", (_, mode) => {
  test("has the same winner of a race", async () => {
    const slow = gate();
    const winners = [];
    const agent = underTest(async (task) => {
      const first = task.step("slow", () => slow.opened.then(() => "slow"));
      winners.push(await Promise.race([first, task.step("fast", () => "fast")]));
      slow.open();
      await first;
      await task.ask("pause", "Go on?");
    }, mode);
    await agent.answer(await agent.send("go"), "yes");
    expect(winners.length).toBeGreaterThan(1);
    expect(new Set(winners)).toEqual(new Set(["fast"]));
  });

  test("gives each parallel branch its own result, though their steps share a name", async () => {
    const agent = underTest(async (task) => {
      const branch = async (hours) => {
        await task.sleep("wait", `${hours}h`);
        await task.progress(`${hours} h are over`);
        return task.step("echo", () => hours);
      };
      return { data: await Promise.all([3, 1, 2].map(branch)) };
    }, mode);
    const task = await agent.send("go");
    await agent.advance("3h");
    expect((await agent.get(task)).data).toEqual([3, 1, 2]);
    expect(await progressOf(agent, task)).toEqual(["1 h are over", "2 h are over", "3 h are over"]);
  });

  test("sends no progress twice", async () => {
    const agent = underTest(async (task) => {
      task.progress("before");
      await task.step("work", () => task.progress("inside"));
      await task.progress("after");
      await task.sleep("pause", "1h");
      await task.progress("awake");
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1h");
    expect(await progressOf(agent, task)).toEqual(["before", "inside", "after", "awake"]);
  });

  test("sees the same conversation, which holds this caller's earlier messages alone", async () => {
    const agent = underTest(
      {
        reply: ({ text }) => (text === "hello" ? "hi" : undefined),
        async run(task) {
          if (task.input.text !== "recall") return `did ${task.input.text}`;
          const earlier = await task.conversation();
          await task.ask("pause", "Go on?");
          return earlier.map(({ role, parts }) => `${role} ${parts[0].text}`).join();
        },
      },
      mode,
    );
    const { contextId } = await agent.send("hello");
    await agent.send("this", { contextId });
    await agent.send("someone else's", { contextId, caller: "other" });
    await agent.send("elsewhere");
    const task = await agent.send("recall", { contextId });
    await agent.send("later", { contextId });
    const { text } = await agent.answer(task, "yes");
    expect(text).toBe("ROLE_USER hello,ROLE_AGENT hi,ROLE_USER this,ROLE_AGENT did this");
  });
});

test("a timer fires while a step is running, and the end of the task aborts that step", async () => {
  let signal;
  const agent = underTest((task) => {
    const hang = (attempt) => {
      signal = attempt.signal;
      return gate().opened;
    };
    const winner = Promise.race([task.step("hang", hang), task.sleep("patience", "1m").then(() => "gave up")]);
    task.progress("on");
    return winner;
  });
  const task = await agent.start("go");
  await expect.poll(() => progressOf(agent, task)).toEqual(["on"]);
  await agent.advance("1m");
  expect((await agent.get(task)).text).toBe("gave up");
  expect(signal.aborted).toBe(true);
});

test("a paused task holds no memory", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  let held;
  const agent = underTest(async (task) => {
    const large = { task };
    held = new WeakRef(large);
    await task.step("work", () => 1);
    await task.ask("pause", "Go on?");
    return String(large);
  });
  await agent.send("go");
  await expect
    .poll(() => {
      collectGarbage();
      return held.deref() === undefined;
    })
    .toBe(true);
});

describe("code that has changed under a paused task", () => {
  const pauseThenRun = async (changed) => {
    let run = async (task) => {
      await task.step("quote", () => 5);
      await task.approve("pay", "Pay?");
    };
    const agent = underTest((task) => run(task));
    const task = await agent.send("go");
    run = changed;
    return { agent, result: await agent.answer(task, "yes") };
  };

  test.each([
    [
      (task) => task.step("price", () => expect.unreachable()),
      'has step "quote" next, but the code asked for step "price"',
    ],
    [() => "nothing", 'has step "quote" next, but the code returned'],
    [() => Promise.reject(new Error("secret")), 'has step "quote" next, but the code threw an error'],
    [
      (task) => task.step("quote", () => 5).then(() => task.approve("confirm", "Pay?")),
      'has approve "pay" next, but the code asked for approve "confirm"',
    ],
  ])("holds it for an operator (%#)", async (changed, why) => {
    const { agent, result } = await pauseThenRun(changed);
    expect(result.state).toBe("working");
    expect(result.status).toContain(why);
    expect(result.status).not.toContain("secret");
    expect((await agent.cancel(result)).state).toBe("canceled");
  });

  test("goes on when only progress was added, or operations after the last recorded one", async () => {
    const { result } = await pauseThenRun(async (task) => {
      await task.progress("Quoting");
      const price = await task.step("quote", () => 6);
      await task.approve("pay", "Pay?");
      return task.step("pay", () => `paid ${price}`);
    });
    expect(result.text).toBe("paid 5");
  });
});

describe("a cancel", () => {
  test("aborts the signal, records who and why, and is final", async () => {
    const running = gate();
    const finish = gate();
    let after = false;
    const agent = underTest(async (task) => {
      await task.step("work", () => {
        running.open(task.signal);
        return finish.opened;
      });
      after = true;
    });
    const task = await agent.start("go", { caller: "ana" });
    const signal = await running.opened;
    const canceled = await agent.cancel(task, "wrong parcel");
    expect(canceled.task.status.message.metadata).toEqual({ canceledBy: "ana", reason: "wrong parcel" });
    expect(signal.reason).toMatchObject({ code: "CANCELED", message: "Canceled by ana: wrong parcel" });
    finish.open();
    await expect(agent.cancel(task)).rejects.toMatchObject({ code: "TASK_NOT_CANCELABLE" });
    expect(await agent.get(task)).toEqual(canceled);
    expect(after).toBe(false);
  });

  test("ends a paused task, whose timers then never fire", async () => {
    let runs = 0;
    const agent = underTest((task) => task.sleep("nap", `${++runs}h`));
    const task = await agent.send("go");
    await agent.cancel(task);
    await agent.advance("1d");
    expect([(await agent.get(task)).state, runs]).toEqual(["canceled", 1]);
  });
});

test.each([
  ["paused", (task) => task.ask("a", "a?")],
  ["hanging", () => gate().opened],
])("the agent's timeout fails a task that is %s", async (_, run) => {
  const agent = underTest({ timeout: "2h", run });
  const task = await agent.start("go");
  await agent.advance("2h");
  expect(await agent.get(task)).toMatchObject({
    state: "failed",
    status: expect.stringContaining("had not ended 2h after"),
  });
});

test("a cancel lets the code's finally blocks run, and begins no operation in them", async () => {
  const [running, seen] = [gate(), []];
  const agent = underTest(async (task) => {
    try {
      await task.step("hang", () => running.open() ?? gate().opened);
    } catch (error) {
      seen.push(error.code);
      await task.step("undo", () => seen.push("undo"));
    }
  });
  const task = await agent.start("go");
  await running.opened;
  await agent.cancel(task);
  await expect.poll(() => seen).toEqual(["CANCELED"]);
});

test("an operation that comes after the pause, behind an await outside any step, is named in the log", async () => {
  const slow = gate();
  const agent = underTest((task) =>
    Promise.race([task.sleep("nap", "1h"), slow.opened.then(() => task.step("late", () => 1))]),
  );
  await agent.send("go");
  slow.open();
  await expect.poll(() => agent.logs).toMatchObject([{ operation: 'step "late"' }]);
});

test("progress from a callback that no task owns swallows none that comes later", async () => {
  const [listening, finish] = [gate(), gate()];
  const agent = underTest(async (task) => {
    await task.step("work", () => listening.open(() => task.progress("foreign")) ?? finish.opened);
    await task.sleep("nap", "1h");
    task.progress("later");
  });
  const task = await agent.start("go");
  await (await listening.opened)();
  finish.open();
  await agent.get(task);
  await agent.advance("1h");
  expect(await progressOf(agent, task)).toEqual(["foreign", "later"]);
});

test("the virtual clock reaches the timers of a task that was only started, beside a step that never ends", async () => {
  const agent = underTest(async (task) => {
    task.step("hang", () => gate().opened);
    for (const name of ["first", "second"]) {
      await task.sleep(name, "1h");
      await task.step(name, () => new Promise((resolve) => setTimeout(resolve, 5)));
      task.progress(name);
    }
    await task.sleep("rest", "1d");
  });
  const task = await agent.start("go");
  await agent.advance("2h");
  expect(await progressOf(agent, task)).toEqual(["first", "second"]);
});
