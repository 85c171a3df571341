/** Tasks as callers see them: folded from their logs. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { limitHistory, TaskFold } from "../protocol/fold.ts";
import type { StreamResponse, Task, TaskState } from "../protocol/types.ts";
import type { LogEvent, TaskRecord } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { type Ledger, taskNotFound } from "./ledger.ts";

export interface StreamEvent {
  /** Its number in the task's log. A direct Message has none. */
  seq?: number;
  update: StreamResponse;
  /** The stream closes after it. */
  final: boolean;
}

/** Events in pages of bounded size. The next page is read only when it is asked for. */
export type EventStream = AsyncGenerator<StreamEvent[], void>;

function foldInto(fold: TaskFold | undefined, events: readonly LogEvent[]): TaskFold | undefined {
  for (const { update, answer } of events) {
    if (update.task) fold = new TaskFold(update.task);
    if (answer) fold?.addMessage(answer);
    fold?.apply(update);
  }
  return fold;
}

/** The task as it was after event number `seq`. */
export async function readTask(store: Store, { id, seq }: Pick<TaskRecord, "id" | "seq">): Promise<Task> {
  let fold: TaskFold | undefined;
  for (let read = 0; ; await nextTurn()) {
    const events = await store.events(id, read, seq);
    fold = foldInto(fold, events);
    // Retention removed it in the middle of the read.
    if (!fold || events.length === 0) throw taskNotFound(id);
    read += events.length;
    if (read === seq) return fold.task;
  }
}

/** Costs the same however large the task's artifacts are. */
export async function readTaskWithoutArtifacts(store: Store, { id, seq, status }: TaskRecord): Promise<Task> {
  const fold = foldInto(undefined, await store.turns(id, seq));
  if (!fold) throw taskNotFound(id);
  const { artifacts: _, ...task } = fold.task;
  return { ...task, status };
}

export interface FollowOptions {
  closes: (state: TaskState) => boolean;
  signal?: AbortSignal;
  historyLength?: number;
}

/** The task as of event `seq`, then each later event up to the first with a state that `closes` the stream. */
export async function* follow(
  ledger: Ledger,
  { id, seq }: Pick<TaskRecord, "id" | "seq">,
  { closes, signal, historyLength }: FollowOptions,
): EventStream {
  const task = limitHistory(await readTask(ledger.store, { id, seq }), historyLength);
  let final = closes(task.status.state);
  yield [{ seq, update: { task }, final }];
  while (!final) {
    const head = await ledger.when(id, (current) => current.seq > seq, signal);
    const page: StreamEvent[] = [];
    for (const { update } of await ledger.store.events(id, seq, head.seq)) {
      final = update.statusUpdate !== undefined && closes(update.statusUpdate.status.state);
      page.push({ seq: ++seq, update, final });
      if (final) break;
    }
    if (page.length === 0) throw taskNotFound(id);
    yield page;
    // A reader that catches up on a long log must not keep the process to itself.
    if (seq < head.seq) await nextTurn();
  }
}
