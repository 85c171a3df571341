/**
 * Chooses which of a failed task's errors a resume retries. An error that the code handled is kept, because a retry
 * could run both the `catch` branch and the success branch. An error counts as handled if a replay without it misses
 * some of the logged calls.
 */

import type { Logger } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { TaskRecord } from "../records/task.ts";
import type { History } from "./history.ts";
import { describeKey } from "./keys.ts";

/** Replays without the errors at these positions, and resolves to the number of logged calls that the code misses. */
type Trial = (retried: readonly number[]) => Promise<number>;

/** Each trial is a whole replay. Errors that are still undecided after this many are kept, which is always safe. */
const MAX_TRIALS = 32;

/** Resolves to the positions to retry, or to `undefined` if the code does not match the journal in any case. */
export async function chooseRetries(history: History, trial: Trial): Promise<number[] | undefined> {
  const { results, retried, calls } = history;
  // A call whose position was not logged came no later than its own result.
  const positions = [
    ...[...calls.values()].map(({ position = 0 }) => position),
    ...results.map(({ key }, at) => calls.get(key)?.position ?? at),
  ];
  const lastCall = positions.reduce((a, b) => Math.max(a, b), 0);
  const reactedTo = new Set([...calls.values()].map(({ position, earliest }) => earliest ?? position));
  const errors = results.flatMap(({ error }, at) => (error && !retried.has(at) && !reactedTo.has(at + 1) ? at : []));
  const chosen = errors.filter((at) => at >= lastCall);
  const doubtful = errors.filter((at) => at < lastCall);
  if (doubtful.length === 0) return chosen;

  const withAll = await trial(errors);
  if (withAll === 0) return errors;
  // Changed code may have dropped a call that had no result.
  const withNone = await trial(chosen);
  if (withAll <= withNone) return withAll === Infinity ? undefined : errors;

  // Bisects to find the few errors to keep. The latest are tried first, as the likeliest cause of the failure.
  const untried = halves(doubtful);
  for (let trials = 0, some = untried.pop(); some && trials < MAX_TRIALS; trials++, some = untried.pop()) {
    if ((await trial([...chosen, ...some])) <= withNone) chosen.push(...some);
    else untried.push(...halves(some));
  }
  return chosen;
}

function halves(all: number[]): number[][] {
  return all.length < 2 ? [] : [all.slice(0, all.length >> 1), all.slice(all.length >> 1)];
}

/** Explains in the log why a resume may fail at once with the old error. */
export function warnOfKeptErrors(log: Logger, task: TaskRecord, history: History, chosen: readonly number[]): void {
  const retried = new Set([...history.retried, ...chosen]);
  const kept = history.results.filter(({ error }, at) => error && !retried.has(at));
  if (kept.length === 0) return;
  const operations = kept.slice(-10).map(({ key }) => describeKey(key));
  const message = "A resume does not retry the operations whose errors the code had gone on from";
  log.warn({ ...idsOf(task), count: kept.length, operations }, message);
}
