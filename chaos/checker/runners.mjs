/** The rules on who ran what. A run is one call of the agent's code, and signs what it writes with its own token. */
import { isDeepStrictEqual } from "node:util";
import { groupBy, isCorrection, signedIn, textOf } from "./tasks.mjs";

function startsOf({ effects }) {
  return new Map(effects.filter(({ what }) => what === "run").map(({ run, at }) => [run, at]));
}

/** The log's and the journal's, each in its stored order. A write was committed no sooner than its `at`. */
function writesOf({ log, journal: whole }) {
  // What comes before this entry is a copy of the failed task's.
  const journal = whole.slice(whole.findLastIndex(({ key }) => key === "resumed") + 1);
  return [
    log
      .filter((event) => !isCorrection(event))
      .flatMap(({ seq, update }) => signedIn(update).map(({ run, at }) => ({ run, at, what: `event ${seq}` }))),
    journal.filter(({ value }) => value?.run).map(({ key, at, value }) => ({ run: value.run, at, what: key })),
  ];
}

/**
 * A run writes only while it holds the claim, which it took before it began. So of two runs that both wrote, the
 * earlier one's last write comes before the later one's start.
 */
export function* staleWrites(task) {
  const starts = startsOf(task);
  const sequences = writesOf(task);
  const writers = [...new Set(sequences.flat().map(({ run }) => run))];
  for (const writes of sequences) {
    const before = new Set();
    for (const { run, at, what } of writes) {
      const hadTakenOver = (other) =>
        starts.get(other) > starts.get(run) && (before.has(other) || starts.get(other) < at);
      const successor = writers.find(hadTakenOver);
      if (!starts.has(run)) yield `${what} is by run ${run}, which never began`;
      else if (successor) yield `run ${run} wrote ${what} after run ${successor} had taken over`;
      before.add(run);
    }
  }
}

const WAKING_MS = 250;

/**
 * The steps and streams that began after their result was recorded. No fence can stop a runner that has been
 * `overtaken`, and does not know it yet, from calling the next function. It can only keep that out of the store.
 */
export function repeatedSteps(task, { faults }) {
  const starts = startsOf(task);
  const writes = writesOf(task).flat();
  return task.effects.flatMap(({ what, name, run, pid, at }) => {
    const recordedAt = task.journal.find((entry) => entry.name === name)?.at;
    if (what !== "begin" || !(recordedAt < at)) return [];
    // A freeze may fall between a run's claim and its first line, which then comes just after the process wakes.
    const slept = faults.some(
      ({ kind, pid: frozen, from, to }) =>
        kind === "freeze" &&
        frozen === pid &&
        from < recordedAt &&
        (recordedAt <= to || starts.get(run) <= to + WAKING_MS),
    );
    const wroteSince = writes.some((write) => write.run === run && write.at > recordedAt);
    return { name, run, overtaken: (starts.get(run) <= recordedAt || slept) && !wroteSince };
  });
}

export function* rerunSteps(task, history) {
  const { effects, journal, log } = task;
  for (const { name, run, overtaken } of repeatedSteps(task, history))
    if (!overtaken) yield `run ${run} began "${name}" after it was recorded`;
  const begun = effects.filter(({ what }) => what === "begin");
  for (const [which, times] of groupBy(begun, ({ run, name }) => `run ${run} began "${name}"`))
    if (times.length > 1) yield `${which} ${times.length} times`;
  const successes = journal.filter(({ name, error }) => name !== undefined && !error);
  for (const [key, entries] of groupBy(successes, ({ key }) => key))
    if (entries.length > 1) yield `${key} is recorded ${entries.length} times`;

  const { results = {} } = log.flatMap(({ update }) => signedIn(update)).find(({ results }) => results) ?? {};
  for (const { kind, name } of task.script?.stages.flat() ?? []) {
    if (!(name in results)) continue;
    const answer = log.find(({ answer }) => answer?.messageId === `${task.message} ${name}`)?.answer;
    const stored = kind === "ask" ? textOf(answer?.parts) : journal.find((entry) => entry.name === name)?.value;
    if (!isDeepStrictEqual(results[name], stored))
      yield `the code went on with another result of "${name}" than is stored`;
  }
}
