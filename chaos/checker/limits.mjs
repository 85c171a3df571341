/** The rule on a step's `concurrency` and `rate`, judged by the agent's notes of when each attempt began and ended. */
import { CANCELED, groupBy } from "./tasks.mjs";

/** The process lives on through these, but the others may take it for dead and give its slots away. */
const STALLS = ["freeze", "silence", "block"];
/** A process may take this long after an outage to learn what it has lost. */
const WAKING_MS = 1000;
/** The replicas' clocks agree with the database's only so well, and an attempt makes its note a moment after it begins. */
const CLOCK_SLACK_MS = 50;

function attemptsOf(tasks, { faults }, limit) {
  return tasks.flatMap(({ effects, journal, state }) =>
    effects
      .filter((note) => note.what === "begin" && note[limit])
      .map(({ run, name, pid, at, [limit]: setting }) => ({
        ...setting,
        from: at,
        to: effects.find((note) => note.what === "end" && note.run === run && note.name === name)?.at ?? Infinity,
        isRecorded: journal.some((entry) => entry.name === name && entry.value?.run === run),
        isCanceled: state === CANCELED,
        outages: faults.filter((fault) => (fault.pid ?? pid) === pid && at < fault.to + WAKING_MS),
      })),
  );
}

/**
 * An attempt whose result was recorded had its slot to its end, unless its process stalled. Any other had it until its
 * process met an outage. A cancel frees the slot at once, and the agent's steps do not heed their signal.
 */
function heldUntil({ from, to, isRecorded, isCanceled, outages }) {
  if (isCanceled && !isRecorded) return from;
  const losses = outages.filter(({ kind }) => !isRecorded || STALLS.includes(kind));
  return Math.min(to, ...losses.map((fault) => fault.from));
}

/** For each limit, the most attempts that held it at once, and when. */
export function peaksOf(tasks, history) {
  const running = attemptsOf(tasks, history, "concurrency").map((one) => ({ ...one, to: heldUntil(one) }));
  // An outage may come between the start that is counted and the attempt's first line.
  const begun = attemptsOf(tasks, history, "rate")
    .filter(({ from, outages }) => !outages.some((fault) => fault.from < from && fault.kind !== "poison"))
    .map((one) => ({ ...one, to: one.from + one.per - CLOCK_SLACK_MS }));
  return Array.from(
    groupBy([...running, ...begun], ({ key }) => key),
    ([key, spans]) => {
      const counts = spans.map(({ from: at }) => ({
        at,
        most: spans.filter(({ from, to }) => from <= at && at < to).length,
      }));
      return { key, max: spans[0].max, attempts: spans.length, ...counts.sort((a, b) => b.most - a.most)[0] };
    },
  );
}

export function* brokenLimits(tasks, history) {
  for (const { key, max, most, at } of peaksOf(tasks, history))
    if (most > max) yield `${most} attempts had "${key}" at ${at}, and its limit is ${max}`;
  for (const { task } of history.slots) yield `${task} still has a slot, or waits for one`;
}
