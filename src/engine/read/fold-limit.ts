/** Limits the size of a task that is read in one piece. Reading a larger one would run the process out of memory. */

import { getHeapStatistics } from "node:v8";
import { A2AError } from "../../protocol/errors.ts";
import type { TaskFold } from "../../protocol/fold.ts";
import type { LogEvent } from "../records/event.ts";
import { sizeOf, sizeOfEvents } from "../records/event.ts";

const MIB = 1024 * 1024;
/** Building a response holds three copies of the task, and a character may take two bytes. */
export const MAX_FOLD_SIZE = Math.floor(getHeapStatistics().heap_size_limit / 8 / MIB) * MIB;

/** Returns the fold's size after `events`, given its size `before` them. Throws if it is too large. */
export function checkFoldSize(fold: TaskFold, before: number, events: readonly LogEvent[]): number {
  const atMost = before + sizeOfEvents(events);
  if (atMost <= MAX_FOLD_SIZE) return atMost;
  // The estimate may be too high, because some chunks may have replaced others.
  const { id: taskId, artifacts = [], history = [] } = fold.task;
  const size = sizeOf([...artifacts, ...history]);
  checkReadSize(taskId, size, "task");
  return size;
}

export function checkReadSize(taskId: string, size: number, what: "task" | "journal"): void {
  if (size <= MAX_FOLD_SIZE) return;
  const subject = what === "task" ? "The task" : "The journal of the task";
  const problem = `${subject} ${taskId} is over the ${MAX_FOLD_SIZE / MIB} MiB that this server's memory can hold in one piece.`;
  const stream = what === "task" ? 'Read it as a stream, by SubscribeToTask with "Last-Event-ID: 1", or give' : "Give";
  const fix = `${stream} the server a larger heap (--max-old-space-size).`;
  throw new A2AError("UNSUPPORTED_OPERATION", `${problem} ${fix}`, { metadata: { taskId } });
}
