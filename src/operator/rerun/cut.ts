/**
 * Cuts a journal at a step. What the code was given before that step's result is kept in its order. So is the work that
 * ran beside the step and succeeded, because it cannot depend on that result.
 */

import type { CallRecord, JournalEntry } from "../../engine/records/journal.ts";
import { CALLS_KEY, PATCHED_KEY, RETRIED_KEY } from "../../engine/records/journal.ts";
import type { History } from "../../engine/run/history.ts";
import { readKey } from "../../engine/run/keys.ts";
import { isObject, type Json } from "../../protocol/json.ts";
import { reportIn } from "../../service/resume/inheritance.ts";

/** Kept from beside the step, one of these would win a race against it at once. */
const WAITS = ["sleep", "waitFor", "ask", "approve", "auth"];
/** A step that runs again may have another input, with no hold. */
const RUNS_AGAIN = "runs again";

export interface Cut {
  /** The results that the new task's code is given, in order. */
  kept: JournalEntry[];
  /** The later results, which it is not given. */
  dropped: JournalEntry[];
  /** The new task's journal, without its first entry. */
  journal: JournalEntry[];
}

/** `history` is of `entries`. A step that has no result is cut at the end. */
export function cutAt(entries: readonly JournalEntry[], history: History, key: string): Cut {
  const { results, retried, calls } = history;
  const found = results.findIndex((entry, at) => entry.key === key && !retried.has(at));
  const position = found < 0 ? results.length : found;
  const before = results.slice(0, position);
  const later = results.filter((_, at) => at >= position && !retried.has(at));
  const isBeside = (entry: JournalEntry): boolean =>
    entry.key !== key && (calls.get(entry.key)?.position ?? Infinity) <= position && isFinishedWork(entry);
  const beside = later.filter(isBeside);
  const kept = [...before.filter((_, at) => !retried.has(at)), ...beside];

  const end = found < 0 ? entries.length : entries.indexOf(results[found] as JournalEntry);
  const at = entries.at(-1)?.at ?? 0;
  return {
    kept,
    dropped: later.filter((entry) => !isBeside(entry)),
    journal: [
      ...[...before, ...beside].map((entry) => ({ ...entry, call: undefined })),
      ...entries.slice(0, end).filter((entry) => entry.key === PATCHED_KEY),
      { at, key: CALLS_KEY, value: callsToKeep(history, kept, position, beside.length > 0) as Json },
      { at, key: RETRIED_KEY, value: [...retried].filter((one) => one < position) },
    ],
  };
}

function isFinishedWork(entry: JournalEntry): boolean {
  return !entry.error && !WAITS.includes(readKey(entry.key).kind) && !("question" in (reportIn(entry) ?? {}));
}

export function isApproval({ key, value }: JournalEntry): boolean {
  return readKey(key).kind === "approve" && isObject(value) && value.approved === true;
}

/** A call that runs again stays logged only if a kept result came after it, so that the replay keeps their order. */
function callsToKeep(
  { calls }: History,
  kept: readonly JournalEntry[],
  position: number,
  hasBeside: boolean,
): Record<string, CallRecord> {
  const keys = new Set(kept.map(({ key }) => key));
  const records: Record<string, CallRecord> = {};
  for (const [key, call] of calls) {
    const { kind } = readKey(key);
    if (keys.has(key) || kind === "patched") records[key] = call;
    else if ((call.position ?? Infinity) < position + Number(hasBeside))
      records[key] = {
        ...call,
        askAgain: undefined,
        accepted: call.accepted ?? (kind === "step" ? RUNS_AGAIN : undefined),
      };
  }
  for (const { key } of kept.filter(isApproval)) records[key] = { ...records[key], askAgain: true };
  return records;
}
