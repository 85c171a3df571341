import { expect, test } from "vitest";
import { YoungTasks } from "./young-tasks.ts";

test("it holds a bounded number of tasks, the newest", () => {
  const young = new YoungTasks();
  const ids = Array.from({ length: 1500 }, (_, index) => `t${index}`);
  for (const id of ids) young.begin(1, { id });
  expect(ids.filter((id) => young.get(id))).toEqual(ids.slice(-256));
});

const task = { id: "t" };

test("a task that grows is forgotten for good, so that no read gets only part of its log", () => {
  const young = new YoungTasks();
  young.begin(1, task);
  young.extend({ task, record: "1", events: ["a"], journal: ["x"], characters: 2 });
  young.extend({ task, record: "2", events: ["b"], journal: [], characters: 1 });
  expect(young.get("t")).toMatchObject({ record: "2", events: ["a", "b"], journal: ["x"] });
  young.extend({ task, record: "3", events: ["c"], journal: [], characters: 8189 });
  young.extend({ task, record: "4", events: ["d"], journal: [], characters: 1 });
  expect(young.get("t")).toBeUndefined();
});
