/** A journal, sorted for a run. */

import type { Json } from "../../protocol/json.ts";
import type { ReplayEntry } from "../read/read-journal.ts";
import type { CallRecord, JournalEntry, Resumption, Start } from "../records/journal.ts";
import { CALLS_KEY, PATCHED_KEY, RESUMED_KEY, RETRIED_KEY } from "../records/journal.ts";

export interface History {
  start: Start;
  /** In the order in which the code was given them. A result's index is its position. */
  results: ReplayEntry[];
  /** The positions of the errors that a resume retries. Their operations run again. */
  retried: ReadonlySet<number>;
  /** By the key of their operation, finished or not. A journal may lack them. */
  calls: ReadonlyMap<string, CallRecord>;
  /** The answers of `task.patched`, by id. `null` if the task was held for want of one. */
  patches: ReadonlyMap<string, boolean | null>;
  /** The failed tasks that this one resumes, the latest last. */
  resumptions: Resumption[];
  /** It is not yet decided which of the last failed task's errors to retry. */
  undecided: boolean;
  /** A failed task was cut short after the last result. */
  cutShort: boolean;
  /** Results that a resume copied without a position, by key. `rank` is the failed task's order. */
  unplaced: ReadonlyMap<string, JournalEntry & { rank: number }>;
}

export function readHistory([first, ...entries]: readonly ReplayEntry[]): History {
  const results: ReplayEntry[] = [];
  const unplaced = new Map<string, JournalEntry & { rank: number }>();
  const resumptions: Resumption[] = [];
  const retried = new Set<number>();
  const calls = new Map<string, CallRecord>();
  const patches = new Map<string, boolean | null>();
  let undecided = false;
  let cutShort = false;
  const merge = (key: string, call: CallRecord): void => void calls.set(key, { ...calls.get(key), ...call });
  for (const entry of entries) {
    const { key, value, call } = entry;
    if (key === CALLS_KEY) {
      for (const [operation, logged] of Object.entries(as<Record<string, CallRecord>>(value))) merge(operation, logged);
    } else if (key === RESUMED_KEY) {
      resumptions.push(as(value));
      undecided = true;
      cutShort ||= as<Resumption>(value).cutShort === true;
    } else if (key === PATCHED_KEY) {
      patches.set(...as<[string, boolean | null]>(value));
    } else if (key === RETRIED_KEY) {
      for (const position of as<number[]>(value)) retried.add(position);
      undecided = false;
    } else {
      if (call) merge(key, call);
      cutShort = false;
      unplaced.delete(key);
      if (entry.unplaced) unplaced.set(key, { ...entry, rank: unplaced.size });
      else results.push(entry);
    }
  }
  return { start: as(first?.value), results, retried, calls, patches, resumptions, undecided, cutShort, unplaced };
}

/** The key of an entry says what its value is. */
function as<Value>(value: Json | undefined): Value {
  return value as Value;
}
