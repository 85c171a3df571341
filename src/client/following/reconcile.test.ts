import fc from "fast-check";
import { expect, test } from "vitest";
import { TaskFold } from "../../protocol/fold.ts";
import { reconcile, sameStatus } from "./reconcile.ts";

const RUNS = { seed: 20, numRuns: 500 };
const WORKING = { state: "TASK_STATE_WORKING" };
const taskWith = (artifacts, status = WORKING) => ({ id: "t", contextId: "c", status, artifacts });

// Few letters, so that one text is often the start of another.
const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "🌊"), maxLength: 4 });
const part = fc.oneof(
  { weight: 4, arbitrary: fc.record({ text }) },
  fc.record({ text, mediaType: fc.constant("text/markdown") }),
  fc.constantFrom({ data: { n: 1 } }, { data: null }, { raw: "AA==" }),
);
const updates = (append) =>
  fc.array(
    fc.record({
      append,
      artifact: fc.record(
        {
          artifactId: fc.constantFrom("x", "y"),
          parts: fc.array(part, { minLength: 1, maxLength: 3 }),
          metadata: fc.dictionary(fc.constantFrom("k", "l"), fc.nat(1)),
        },
        { requiredKeys: ["artifactId", "parts"] },
      ),
    }),
    { maxLength: 12 },
  );

/** Servers join the chunks that they store, or keep them apart, or split them anew. */
const storage = fc.constantFrom(
  (parts) => parts,
  (parts) => parts.flatMap((one) => (one.text ? [...one.text].map((text) => ({ ...one, text })) : [one])),
  (parts) => parts.flatMap((one) => [{ text: "" }, one]),
);

function fold(task, events) {
  const folded = new TaskFold(task);
  for (const event of events) folded.apply(event);
  return folded.task;
}

/** What a reader makes of each artifact, however it is divided into parts. */
function content({ artifacts = [] }) {
  const read = (parts) => parts.map((one) => one.text ?? JSON.stringify(one)).join("");
  return Object.fromEntries(artifacts.map(({ artifactId, parts }) => [artifactId, read(parts)]));
}

function afterGap(all, seenCount, store) {
  const events = all.map((artifactUpdate) => ({ artifactUpdate }));
  const seen = fold(taskWith([]), events.slice(0, seenCount));
  const { artifacts = [] } = fold(taskWith([]), events);
  const snapshot = taskWith(artifacts.map((artifact) => ({ ...artifact, parts: store(artifact.parts) })));
  return { seen, snapshot, steps: reconcile(seen, snapshot) };
}

test("whatever was missed, the steps lead to the snapshot, and then nothing is left to do", () => {
  const property = fc.property(updates(fc.boolean()), fc.nat(12), storage, (...given) => {
    const { seen, snapshot, steps } = afterGap(...given);
    const reached = fold(seen, steps);
    expect(content(reached)).toEqual(content(snapshot));
    expect(reconcile(reached, snapshot)).toEqual([]);
  });
  fc.assert(property, RUNS);
});

test("when the agent has only appended, nothing that was seen is sent again", () => {
  const property = fc.property(updates(fc.constant(true)), fc.nat(12), storage, (...given) => {
    const { seen, snapshot, steps } = afterGap(...given);
    const shown = content(seen);
    for (const { artifactUpdate } of steps) {
      const { artifactId } = artifactUpdate.artifact;
      expect(artifactUpdate.append).toBe(artifactId in shown);
      shown[artifactId] = (shown[artifactId] ?? "") + content({ artifacts: [artifactUpdate.artifact] })[artifactId];
    }
    expect(shown).toEqual(content(snapshot));
  });
  fc.assert(property, RUNS);
});

test.each([
  ["TASK_STATE_COMPLETED", 1],
  ["TASK_STATE_FAILED", 0],
])("an artifact that is missing from a snapshot in %s leaves %i", (state, left) => {
  const seen = taskWith([{ artifactId: "x", parts: [{ text: "a" }] }]);
  const reached = fold(seen, reconcile(seen, taskWith([], { state })));
  expect([reached.status.state, reached.artifacts?.length ?? 0]).toEqual([state, left]);
});

test.each([
  ["2026-01-01T10:00:00.000Z", true],
  ["2026-01-01T11:00:00+01:00", true],
  [undefined, true],
  ["2026-01-01T10:00:01Z", false],
])("a status stamped %s is the same as one stamped 10:00 UTC: %s", (timestamp, same) => {
  expect(sameStatus({ ...WORKING, timestamp: "2026-01-01T10:00:00Z" }, { ...WORKING, timestamp })).toBe(same);
});
