/** Reads a journal a page at a time, within the memory budget. */
import type { Reservation } from "../memory/budget.ts";
import { memoryForLength } from "../memory/estimates.ts";
import type { JournalEntry } from "../records/journal.ts";
import type { TaskRecord } from "../records/task.ts";
import { taskNotFound } from "../records/task.ts";
import type { JournalReader } from "../storage.ts";
import { checkReadSize } from "./fold-limit.ts";

/** Once a replay has this many characters in memory, it leaves every further large value in the store. */
const MAX_KEPT_SIZE = 2 * 1024 * 1024;
const LARGE_ENTRY_SIZE = 512;

type Journaled = Pick<TaskRecord, "id" | "journalLength">;

/** `storedAt` is the entry's position in the journal, if its `value` was left there. */
export type ReplayEntry = JournalEntry & { storedAt?: number };

export function readForReplay(source: JournalReader, task: Journaled, memory: Reservation): Promise<ReplayEntry[]> {
  return memory.fill(async () => {
    const entries: ReplayEntry[] = [];
    let kept = 0;
    let largestPage = 0;
    while (entries.length < task.journalLength) {
      const page = await source.journal(task.id, entries.length);
      if (page.length === 0) throw taskNotFound(task.id);
      let left = 0;
      for (const { entry, size, bytes } of page) {
        const isResult = entry.key.includes(":") && !entry.unplaced && entry.value !== undefined;
        const isLeft = isResult && kept > MAX_KEPT_SIZE && size > LARGE_ENTRY_SIZE;
        entries.push(isLeft ? { ...entry, value: undefined, storedAt: entries.length } : entry);
        memory.add(isLeft ? memoryForLength(LARGE_ENTRY_SIZE) : bytes);
        if (isLeft) left += bytes;
        else kept += size;
      }
      // The replay has one page of those values in memory at a time.
      memory.add(Math.max(0, left - largestPage));
      largestPage = Math.max(largestPage, left);
    }
    return entries;
  });
}

/** Call it inside the reservation's `fill`. */
export async function readWholeJournal(
  source: JournalReader,
  task: Journaled,
  memory: Reservation,
): Promise<JournalEntry[]> {
  const entries: JournalEntry[] = [];
  for (let total = 0; entries.length < task.journalLength; checkReadSize(task.id, total, "journal")) {
    const page = await source.journal(task.id, entries.length);
    if (page.length === 0) throw taskNotFound(task.id);
    for (const { entry, size, bytes } of page) {
      memory.add(bytes);
      total += size;
      entries.push(entry);
    }
  }
  return entries;
}
