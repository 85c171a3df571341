import { expect, test } from "vitest";
import { StatisticsCache } from "./statistics.ts";

const MINUTE = 60_000;

function world() {
  const state = { now: 1000 * MINUTE, tasks: [], read: 0 };
  const ended = async ({ at, id }, before, limit) => {
    const isAfter = (task) => task.finishedAt > at || (task.finishedAt === at && task.id > id);
    const page = state.tasks.filter((task) => isAfter(task) && task.finishedAt < before).slice(0, limit);
    state.read += page.length;
    return page;
  };
  const end = (count, finishedAt, outcome = "COMPLETED") => {
    for (let made = 0; made < count; made++) {
      const id = String(state.tasks.length).padStart(6, "0");
      state.tasks.push({
        id,
        agent: "a",
        skill: "s",
        finishedAt,
        status: { state: `TASK_STATE_${outcome}` },
        features: { costs: { own: { USD: 0.1 } } },
      });
    }
  };
  return { state, end, tally: new StatisticsCache({ ended, activities: async () => new Map() }, () => state.now) };
}

test("each task is counted once, in its bucket, however the requests fall", async () => {
  const { state, end, tally } = world();
  end(1, state.now - 61 * MINUTE);
  end(1200, state.now - 59 * MINUTE);
  end(1, state.now - 1, "FAILED");
  const [first, again] = await Promise.all([tally.read("1h"), tally.read("1h")]);
  expect(again).toEqual(first);
  expect(first.agents).toMatchObject([
    { ended: { TASK_STATE_COMPLETED: 1200, TASK_STATE_FAILED: 1 }, cost: { USD: 120.1 } },
  ]);
  expect([0, 58, 59].map((index) => first.buckets[index].ended)).toEqual([
    { TASK_STATE_COMPLETED: 1200 },
    { TASK_STATE_FAILED: 1 },
    {},
  ]);

  // Another replica commits one that ended a moment ago.
  end(1, state.now - 1);
  state.now += MINUTE;
  expect((await tally.read("1h")).agents[0].ended).toEqual({ TASK_STATE_COMPLETED: 1, TASK_STATE_FAILED: 1 });
  expect(state.read).toBe(1200 + 2 + 2);
});
