import { expect, test } from "vitest";
import { checkBuffering, checkStreamShape } from "./stream-rules.ts";

const ids = { taskId: "t", contextId: "c" };
const status = (state, second = 0) => ({
  state: `TASK_STATE_${state}`,
  timestamp: new Date(second * 1000).toISOString(),
});
const task = (state = "SUBMITTED") => ({ task: { id: "t", contextId: "c", status: status(state) } });
const update = (state, second = 0, fields = {}) => ({
  statusUpdate: { ...ids, status: status(state, second), ...fields },
});
const message = { message: { messageId: "m", role: "ROLE_AGENT", parts: [] } };
const recording = (events, end = "closed", gap = 0) => ({
  events: events.map((event, index) => ({ event, at: index * gap })),
  end,
  headers: {},
});
const rules = (verdict) => (Array.isArray(verdict) ? verdict.map(({ rule }) => rule) : "skipped");

test.each([
  ["one message", [message], "closed", []],
  ["a task that is over at once", [task("COMPLETED")], "closed", []],
  ["a last snapshot", [task(), update("FAILED"), task("FAILED")], "closed", []],
  ["a pause", [task(), update("AUTH_REQUIRED")], "left", []],
  ["a long task", [task(), update("WORKING")], "left", "skipped"],
  ["two messages", [message, message], "closed", ["stream-order"]],
  ["an update after the end", [task(), update("COMPLETED"), update("WORKING")], "closed", ["stream-order"]],
  ["a fault in a long task", [task(), message], "left", ["stream-order"]],
  ["another context", [task(), update("COMPLETED", 0, { contextId: "d" })], "closed", ["stream-ids"]],
  ["a cut", [task(), update("WORKING")], "cut", ["stream-ends-early"]],
  ["a message and then silence", [message], "left", ["stream-stays-open"]],
])("the shape of %s", (_, events, end, expected) => {
  expect(rules(checkStreamShape(recording(events, end), "1.0"))).toEqual(expected);
});

test("the order of events is only a warning in 0.3", () => {
  expect(checkStreamShape(recording([update("COMPLETED")]), "0.3")).toMatchObject([{ severity: "warning" }]);
});

test.each([
  [5, 1, ["stream-buffered"]],
  [5, 5000, []],
  [1, 1, "skipped"],
  [0, 500, []],
])("events made over %d s that arrive over %d ms", (seconds, gap, expected) => {
  expect(rules(checkBuffering(recording([task(), update("COMPLETED", seconds)], "closed", gap)))).toEqual(expected);
});
