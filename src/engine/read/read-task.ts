/** Builds the Task that callers see by folding its events. A read skips events that do not affect its result. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { limitHistory, TaskFold } from "../../protocol/fold.ts";
import type { Task } from "../../protocol/types.ts";
import type { Reservation } from "../memory/budget.ts";
import { reading } from "../memory/budget.ts";
import type { LogEvent } from "../records/event.ts";
import { AFFECTS, affectedBy, sizeOfEvents } from "../records/event.ts";
import type { Position, TaskRecord } from "../records/task.ts";
import type { EventReader } from "../storage.ts";
import { checkFoldSize, checkReadSize } from "./fold-limit.ts";

export const WHOLE_TASK = AFFECTS.status | AFFECTS.content | AFFECTS.history;

export interface Folded {
  fold: TaskFold;
  seq: number;
}

/** Folds the events up to number `seq`. It starts from the first event, or continues from `earlier`. */
export function foldUpTo(
  source: EventReader,
  { id, seq }: Position,
  earlier?: Folded,
  wanted: number = WHOLE_TASK,
  given?: Reservation,
): Promise<Folded> {
  return reading(given, async (memory) => {
    let { fold, seq: read = 0 }: Partial<Folded> = earlier ?? {};
    let size = 0;
    while (!fold || read < seq) {
      if (read > 0) await nextTurn();
      const { events, last } = await source.events(id, read, seq, wanted, memory);
      fold = foldInto(fold, events);
      read = last;
      // Its fold has changed, so a read that starts again must go on from here.
      if (earlier) earlier.seq = read;
      if (fold && read < seq) size = checkFoldSize(fold, size, events);
    }
    return { fold, seq: read };
  });
}

/** The task as it was after event number `seq`. */
export async function readTask(
  source: EventReader,
  position: Position & Pick<TaskRecord, "resume">,
  historyLength?: number,
  memory?: Reservation,
): Promise<Task> {
  const wanted = historyLength === 0 ? WHOLE_TASK - AFFECTS.history : WHOLE_TASK;
  const { fold } = await foldUpTo(source, position, undefined, wanted, memory);
  return limitHistory(withSuccessor(fold.task, position), historyLength);
}

/** Its cost does not depend on the size of the artifacts. */
export async function readTaskWithoutArtifacts(
  source: EventReader,
  record: TaskRecord,
  memory?: Reservation,
): Promise<Task> {
  const fold = foldInto(undefined, await readHistoryEvents(source, record, memory)) as TaskFold;
  const { artifacts: _, ...task } = withSuccessor(fold.task, record);
  return { ...task, status: record.status };
}

/** The events that add to the history or to the metadata. */
export function readHistoryEvents(
  source: EventReader,
  { id, seq }: Position,
  given?: Reservation,
): Promise<LogEvent[]> {
  return reading(given, async (memory) => {
    const found: LogEvent[] = [];
    for (let read = 0, size = 0; read < seq; ) {
      checkReadSize(id, size, "task");
      const { events, last } = await source.events(id, read, seq, AFFECTS.history, memory);
      const wanted = events.filter((event) => affectedBy(event) & AFFECTS.history);
      for (const event of wanted) found.push(event);
      size += sizeOfEvents(wanted);
      read = last;
    }
    return found;
  });
}

export function foldInto(fold: TaskFold | undefined, events: readonly LogEvent[]): TaskFold | undefined {
  for (const { update, answer, kept } of events) {
    if (update.task) fold = new TaskFold(update.task);
    if (answer) fold?.addMessage(answer);
    fold?.apply(update, kept);
  }
  return fold;
}

/** A task is resumed after its last event, so `resumedAs` comes from the record. */
function withSuccessor(task: Task, { resume }: Pick<TaskRecord, "resume">): Task {
  return resume?.as === undefined ? task : { ...task, metadata: { ...task.metadata, resumedAs: resume.as } };
}
