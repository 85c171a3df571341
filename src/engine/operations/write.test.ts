import { describe, expect, test } from "vitest";
import { MODES, underTest } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";

const answerOf = ({ task }) => task.artifacts.find(({ name }) => name === "answer");

describe.each(MODES)("write, %s", (_, mode) => {
  test("steps add to one artifact across a pause, and their results stay private", async () => {
    const agent = underTest(async (task) => {
      const secret = await task.step("first", async ({ write }) => {
        await write("answer", "One, ");
        return "private";
      });
      await task.ask("go", "Go on?");
      await task.step("second", ({ write }) => void write("answer", `two ${secret.length}`));
    }, mode);
    const asked = await agent.send("go");
    expect(asked.text).toBe("One, ");
    const done = await agent.answer(asked, "yes");
    expect(answerOf(done)).toEqual({ artifactId: expect.any(String), name: "answer", parts: [{ text: "One, two 7" }] });
    const events = await agent.events(done);
    expect(JSON.stringify(events)).not.toContain("private");
    expect(events.filter((event) => event.artifactUpdate?.lastChunk)).toHaveLength(1);
  });

  test("a new attempt takes back its own chunks from among another step's", async () => {
    const [one, two] = [gate(), gate()];
    const agent = underTest(async (task) => {
      await task.step("before", ({ write }) => write("answer", "0"));
      const flaky = async ({ write, attempt }) => {
        if (attempt > 1) return write("answer", "A");
        await write("answer", "a");
        one.open();
        await two.opened;
        await write("answer", { data: "a" });
        throw new Error("cut");
      };
      const steady = async ({ write }) => {
        await one.opened;
        await write("answer", "b");
        two.open();
      };
      await Promise.all([task.step("flaky", flaky, { retries: 1 }), task.step("steady", steady)]);
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1m");
    expect(answerOf(await agent.get(task)).parts).toEqual([{ text: "0bA" }]);
  });

  test("what a failed step wrote marks the artifact as incomplete, and a resume leaves it out", async () => {
    let isMended = false;
    const run = async (task) => {
      await task.step("first", ({ write }) => write("answer", "Good. "));
      const second = task.step("second", async ({ write }) => {
        await write("answer", isMended ? "Whole." : "Hal");
        if (!isMended) throw new Error("cut");
      });
      await (task.input.text === "catch" ? second.catch(() => {}) : second);
    };
    const agent = underTest({ resume: true, run }, mode);
    const [caught, failed] = [await agent.send("catch"), await agent.send("go")];
    expect([caught.state, failed.state]).toEqual(["completed", "failed"]);
    for (const task of [caught, failed]) expect(answerOf(task).metadata).toEqual({ incomplete: true });
    isMended = true;
    const resumed = await agent.send("again", { referenceTaskIds: [failed.id] });
    expect([resumed.state, resumed.text, answerOf(resumed).metadata]).toEqual(["completed", "Good. Whole.", undefined]);
  });
});

test("a chunk past the limit fails its step, even if the error is caught", async () => {
  const run = (task) =>
    task.step("write", ({ write }) => {
      try {
        void write("answer", "x".repeat(2000));
      } catch {}
    });
  const task = await underTest(run, { limits: { artifactBytes: 1000 } }).send("go");
  expect([task.state, task.status]).toEqual(["failed", expect.stringContaining("limits.artifactBytes")]);
});

test("an attempt that has timed out writes nothing more", async () => {
  const late = gate();
  const work = async ({ write, attempt }) => {
    if (attempt === 1) return late.opened.then(() => write("answer", "stale"));
    late.open();
    await new Promise(setImmediate);
    await write("answer", "fresh");
  };
  // The retry is in the second run, and must not time out on a slow machine.
  let runs = 0;
  const agent = underTest((task) => task.step("slow", work, { timeout: ++runs === 1 ? 50 : "1m", retries: 1 }));
  const task = await agent.send("go");
  await agent.advance("1m");
  expect((await agent.get(task)).text).toBe("fresh");
});
