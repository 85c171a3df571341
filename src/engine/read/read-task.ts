/** Builds the Task that callers see by folding its events. A read skips events that do not affect its result. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { limitHistory, TaskFold } from "../../protocol/fold.ts";
import type { Task } from "../../protocol/types.ts";
import type { LogEvent } from "../records/event.ts";
import { AFFECTS, affectedBy } from "../records/event.ts";
import type { Position, TaskRecord } from "../records/task.ts";
import type { EventReader } from "../storage.ts";
import { checkFoldSize } from "./fold-limit.ts";

export const WHOLE_TASK = AFFECTS.status | AFFECTS.content | AFFECTS.history;

export interface Folded {
  fold: TaskFold;
  seq: number;
}

/** Folds the events up to number `seq`. It starts from the first event, or continues from `earlier`. */
export async function foldUpTo(
  source: EventReader,
  { id, seq }: Position,
  earlier?: Folded,
  wanted: number = WHOLE_TASK,
): Promise<Folded> {
  let { fold, seq: read = 0 }: Partial<Folded> = earlier ?? {};
  let size = 0;
  while (!fold || read < seq) {
    if (read > 0) await nextTurn();
    const { events, last } = await source.events(id, read, seq, wanted);
    fold = foldInto(fold, events);
    read = last;
    if (fold && read < seq) size = checkFoldSize(fold, size, events);
  }
  return { fold, seq: read };
}

/** The task as it was after event number `seq`. */
export async function readTask(
  source: EventReader,
  position: Position & Pick<TaskRecord, "resume">,
  historyLength?: number,
): Promise<Task> {
  const wanted = historyLength === 0 ? WHOLE_TASK - AFFECTS.history : WHOLE_TASK;
  const { fold } = await foldUpTo(source, position, undefined, wanted);
  return limitHistory(withSuccessor(fold.task, position), historyLength);
}

/** Its cost does not depend on the size of the artifacts. */
export async function readTaskWithoutArtifacts(source: EventReader, record: TaskRecord): Promise<Task> {
  const fold = foldInto(undefined, await readHistoryEvents(source, record)) as TaskFold;
  const { artifacts: _, ...task } = withSuccessor(fold.task, record);
  return { ...task, status: record.status };
}

/** The events that add to the history or to the metadata. */
export async function readHistoryEvents(source: EventReader, { id, seq }: Position): Promise<LogEvent[]> {
  const found: LogEvent[] = [];
  for (let read = 0; read < seq; ) {
    const { events, last } = await source.events(id, read, seq, AFFECTS.history);
    for (const event of events) if (affectedBy(event) & AFFECTS.history) found.push(event);
    read = last;
  }
  return found;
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
