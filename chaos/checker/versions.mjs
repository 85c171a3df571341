/** The rule on versions. Every replica serves the first, and those that have been restarted serve the second too. */
const FIRST = "1.0.0";
/** The other replicas learn of a new one within this time. */
const NOTICED_MS = 5000;

export function* movedTasks({ effects }, { faults }) {
  // A task has moved once a run of the other version begins a step.
  const working = new Set(effects.filter(({ what }) => what === "begin").map(({ run }) => run));
  const runs = effects.filter(({ what, run }) => what === "run" && working.has(run));
  for (const [index, { version, at }] of runs.entries()) {
    const before = runs[index - 1];
    if (!before || before.version === version) continue;
    const mayBeUnserved = before.version !== FIRST && faults.some(({ from, to }) => from < at && at < to + NOTICED_MS);
    if (!mayBeUnserved) yield `it moved from version ${before.version} to ${version}`;
  }
}
