import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { limitHistory, TaskFold } from "./fold.ts";

const ids = { taskId: "t1", contextId: "c1" };
const message = (messageId) => ({ messageId, role: "ROLE_AGENT", parts: [{ text: messageId }] });
const start = { id: "t1", contextId: "c1", status: { state: "TASK_STATE_SUBMITTED" } };
const chunk = (artifactId, parts, append = false, rest = {}) => ({
  artifactUpdate: { ...ids, append, artifact: { artifactId, parts: [parts].flat(), ...rest } },
});
const status = (state, said = undefined, metadata = undefined) => ({
  statusUpdate: { ...ids, status: { state: `TASK_STATE_${state}`, message: said }, metadata },
});

function fold(events, task = start) {
  const folded = new TaskFold(task);
  for (const event of events) folded.apply(event);
  return folded.task;
}

describe("artifacts", () => {
  test("a task with none has no empty lists", () => {
    expect(fold([])).toStrictEqual(start);
  });

  test("an append extends the artifact of its id, and keeps its head", () => {
    const events = [
      chunk("a", { text: "North" }, false, { name: "report", metadata: { lang: "en" } }),
      chunk("b", { text: "South" }),
      chunk("a", { text: "wind" }, true, { metadata: { incomplete: true } }),
    ];
    expect(fold(events).artifacts).toEqual([
      { artifactId: "a", name: "report", parts: [{ text: "Northwind" }], metadata: { lang: "en", incomplete: true } },
      { artifactId: "b", parts: [{ text: "South" }] },
    ]);
  });

  test("anything else replaces it, in its place", () => {
    const events = [chunk("a", { text: "North" }, false, { name: "old" }), chunk("b", { data: 1 })];
    expect(fold([...events, chunk("a", { text: "wind" })]).artifacts).toEqual([
      { artifactId: "a", parts: [{ text: "wind" }] },
      { artifactId: "b", parts: [{ data: 1 }] },
    ]);
  });

  test("an append to an unknown id starts it", () => {
    expect(fold([chunk("a", { text: "wind" }, true)]).artifacts[0].parts).toEqual([{ text: "wind" }]);
  });

  test.each([{ data: null }, { text: "b", mediaType: "text/html" }, { text: "b", metadata: {} }, { raw: "" }])(
    "%j is not joined to the text on either side",
    (part) => {
      const parts = [{ text: "a" }, part, { text: "c" }];
      expect(fold(parts.map((one) => chunk("a", one, true))).artifacts[0].parts).toEqual(parts);
    },
  );

  test("the parts of one chunk stay apart, and a closing empty chunk adds none", () => {
    const events = [chunk("a", [{ text: "a" }]), chunk("a", [{ text: "b" }, { text: "c" }, { data: 1 }], true)];
    const { parts } = fold([...events, chunk("a", { text: "" }, true)]).artifacts[0];
    expect(parts).toEqual([{ text: "ab" }, { text: "c" }, { data: 1 }]);
  });

  test("a status withdraws those that it names", () => {
    const events = [chunk("a", { text: "a" }), chunk("b", { text: "b" })];
    const task = fold([...events, status("FAILED", undefined, { discardedArtifacts: ["a", "unknown"] })]);
    expect(task.artifacts).toMatchObject([{ artifactId: "b" }]);
  });

  test("what is no id withdraws none", () => {
    const task = fold([
      chunk("1", { text: "a" }),
      status("FAILED", undefined, { discardedArtifacts: [1, { toString: 1 }] }),
    ]);
    expect(task.artifacts).toHaveLength(1);
  });
});

test("history takes each question once, and no progress", () => {
  const task = fold([
    status("WORKING", message("progress")),
    status("INPUT_REQUIRED", message("q1")),
    status("INPUT_REQUIRED", message("q1")),
    status("AUTH_REQUIRED", message("q2")),
    status("COMPLETED", message("done")),
  ]);
  expect(task.history).toEqual([message("q1"), message("q2")]);
  expect(task.status).toEqual({ state: "TASK_STATE_COMPLETED", message: message("done") });
});

test("a snapshot and the later events fold to the same task, and neither is modified", () => {
  const part = fc.constantFrom({ text: "" }, { text: "a" }, { text: "b", filename: "b" }, { data: 1 });
  const event = fc.oneof(
    fc
      .tuple(fc.constantFrom("a", "b"), fc.array(part, { minLength: 1, maxLength: 3 }), fc.boolean(), fc.nat(3))
      .map(([id, parts, append, key]) => chunk(id, parts, append, { metadata: { [key]: true } })),
    fc
      .tuple(fc.constantFrom("WORKING", "INPUT_REQUIRED"), fc.constantFrom("m1", "m2"))
      .map(([state, id]) => status(state, message(id))),
  );
  const property = fc.property(fc.array(event), fc.array(event), (before, after) => {
    const live = new TaskFold(start);
    for (const one of before) live.apply(one);
    const snapshot = live.task;
    const untouched = JSON.stringify([before, after, snapshot]);
    for (const one of after) live.apply(one);
    expect(fold(after, snapshot)).toEqual(live.task);
    expect(JSON.stringify([before, after, snapshot])).toBe(untouched);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("limitHistory keeps all, the latest, or not even the field", () => {
  const task = { ...start, history: ["a", "b", "c"].map(message) };
  expect(limitHistory(task, undefined)).toEqual(task);
  expect(limitHistory(task, 9)).toEqual(task);
  expect(limitHistory(task, 2).history).toEqual(["b", "c"].map(message));
  expect(limitHistory(task, 0)).toStrictEqual(start);
  expect(limitHistory(start, 2)).toStrictEqual(start);
});
