import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { underTest } from "../../../test/support/agent.ts";
import { rpc, textOf } from "../../../test/support/rpc.ts";
import { serveForTest } from "../../../test/support/server.ts";
import { agentOf } from "../../../test/trust/support.ts";

const ROUNDS = 40;

/** It changes the results that it is given, which must have the same effect with and without a replay. */
function asker(starts) {
  return async (task) => {
    const seen = [];
    starts.push(new WeakRef(seen));
    for (let round = 0; round < ROUNDS; round++) {
      const box = await task.step("box", () => ({ round }));
      await task.progress(`Round ${round}`);
      box.round += Number((await task.ask("number", `After ${seen.at(-1)}?`)).text);
      seen.push(box.round);
    }
    return seen.join();
  };
}

const EXPECTED = Array.from({ length: ROUNDS }, (_, round) => 2 * round).join();

async function answered(caller, rounds) {
  let task = await caller.send("go");
  for (let round = 0; round < rounds; round++) task = await caller.send(String(round), { taskId: task.id });
  return task;
}

test("a task with a long journal goes on from a pause with no replay, and ends as a replay would", async () => {
  const starts = [];
  const { url } = await serveForTest(agentOf(asker(starts)));
  expect(textOf((await answered(rpc(url), ROUNDS)).artifacts[0])).toBe(EXPECTED);
  expect(starts.length).toBeGreaterThan(5);
  expect(starts.length).toBeLessThan(ROUNDS * 0.75);
});

test("a test always replays", async () => {
  const starts = [];
  const agent = underTest(asker(starts), { crashAfterEachOperation: false });
  let task = await agent.send("go");
  for (let round = 0; round < ROUNDS; round++) task = await agent.answer(task, String(round));
  expect([task.text, starts.length]).toEqual([EXPECTED, ROUNDS + 1]);
});

test("a run that was kept in memory is freed when its task is canceled", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const starts = [];
  const caller = rpc((await serveForTest(agentOf(asker(starts)))).url);
  const { id } = await answered(caller, ROUNDS - 1);
  const isKept = () => {
    collectGarbage();
    return starts.at(-1).deref() !== undefined;
  };
  expect(isKept()).toBe(true);
  await caller.call("CancelTask", { id });
  await expect.poll(isKept).toBe(false);
});
