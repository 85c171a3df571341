/** How large a task this process can hold in one piece. Past that, a read is refused, where it would end the process. */
import { getHeapStatistics } from "node:v8";
import { A2AError } from "../protocol/errors.ts";
import type { TaskFold } from "../protocol/fold.ts";
import type { Part } from "../protocol/types.ts";
import type { LogEvent } from "../store/records.ts";

const MIB = 1024 * 1024;
/** On its way into a response a task is in the heap three times, and a character may take two bytes. */
const ROOM = Math.floor(getHeapStatistics().heap_size_limit / 8 / MIB) * MIB;

function sizeOf(holders: readonly ({ parts: Part[] } | undefined)[]): number {
  let size = 0;
  for (const holder of holders) {
    for (const part of holder?.parts ?? []) size += (part.text ?? part.raw ?? JSON.stringify(part)).length;
  }
  return size;
}

/** The size of a fold that was `before` and has taken in `events`. It throws if that is too much. */
export function weigh(fold: TaskFold, before: number, events: readonly LogEvent[]): number {
  const atMost = before + sizeOf(events.flatMap(({ update, answer }) => [update.artifactUpdate?.artifact, answer]));
  if (atMost <= ROOM) return atMost;
  // Some of the chunks may have replaced others.
  const { id: taskId, artifacts = [], history = [] } = fold.task;
  const size = sizeOf([...artifacts, ...history]);
  if (size <= ROOM) return size;
  const problem = `The task ${taskId} is over the ${ROOM / MIB} MiB that this server's memory can hold in one piece.`;
  const fix =
    'Read it as a stream, by SubscribeToTask with "Last-Event-ID: 1", or give the server a larger heap (--max-old-space-size).';
  throw new A2AError("UNSUPPORTED_OPERATION", `${problem} ${fix}`, { metadata: { taskId } });
}
