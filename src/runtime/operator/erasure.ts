/** Deleting a task, a context or a caller before retention would. */
import { A2AError } from "../../protocol/errors.ts";
import type { Search } from "../../store/overview.ts";
import type { TaskRecord } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import type { Ledger } from "../ledger.ts";
import type { Actions } from "./actions.ts";
import { batchesOf } from "./search.ts";
import type { Erasure } from "./views.ts";

const REASON = "Its data is being erased.";
/** How long all of a request's tasks together get to cancel their children. */
const PATIENCE = 5000;

export type Erasable = Pick<Search, "id" | "contextId" | "tenant" | "caller">;

export async function erase(ledger: Ledger, actions: Actions, what: Erasable): Promise<Erasure> {
  const { store } = ledger;
  const { overview } = store;
  const result = { tasks: 0, replies: 0 };
  const remaining = new Set<string>();
  let patience: AbortSignal | undefined;

  /** Resolves to the task once it has ended and has no child left to cancel, or as it is when patience runs out. */
  const stop = async ({ id, finishedAt }: TaskRecord): Promise<TaskRecord | undefined> => {
    if (finishedAt === undefined) await actions.cancel(id, REASON).catch(unlessOvertaken);
    const signal = (): AbortSignal => (patience ??= AbortSignal.timeout(PATIENCE));
    return ledger.when(id, isIdle, signal).catch(() => store.task(id));
  };

  const eraseReplies = async (ids: string[]): Promise<void> => {
    result.replies += await overview.eraseReplies(ids);
  };

  /** Children go first, so that if this is cut short, their parent is still there to find them by. */
  const eraseAll = async (batch: TaskRecord[]): Promise<void> => {
    const stopped = await Promise.all(batch.map((task) => (isIdle(task) ? task : stop(task))));
    const ready: string[] = [];
    for (const task of stopped.filter((one) => one !== undefined)) {
      const { children, replyIds } = await madeBy(store, task);
      if (replyIds.length > 0) await eraseReplies(replyIds);
      if (children.length > 0) await eraseAll(children);
      if (isIdle(task) && !children.some(({ id }) => remaining.has(id))) ready.push(task.id);
      else remaining.add(task.id);
    }
    result.tasks += ready.length > 0 ? (await overview.eraseTasks(ready)).length : 0;
  };

  for await (const batch of batchesOf((page) => overview.tasks(page), what)) await eraseAll(batch);
  for await (const batch of batchesOf((page) => overview.replies(page), what))
    await eraseReplies(batch.map(({ id }) => id));
  return { ...result, remaining: [...remaining] };
}

/** What the task's delegations have left in this store. */
async function madeBy(store: Store, { id, hops }: TaskRecord): Promise<{ children: TaskRecord[]; replyIds: string[] }> {
  const notes = (hops ? await store.overview.trail(id, "audit") : []).flatMap((row) => row.notes);
  const ends = notes.flatMap((note) => (note.kind === "delegation-ended" && note.local ? note : []));
  const childIds = new Set(ends.flatMap(({ childId }) => childId ?? []));
  const children = await Promise.all([...childIds].map((childId) => store.task(childId)));
  return {
    children: children.filter((child) => child !== undefined),
    replyIds: ends.flatMap(({ replyId }) => replyId ?? []),
  };
}

function isIdle({ finishedAt, wakeAt }: TaskRecord): boolean {
  return finishedAt !== undefined && wakeAt === undefined;
}

function unlessOvertaken(error: unknown): void {
  if (!(error instanceof A2AError && ["TASK_NOT_CANCELABLE", "TASK_NOT_FOUND"].includes(error.code))) throw error;
}
