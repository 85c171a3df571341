/** Erases the data of a task, a context or a caller before its retention period ends. */

import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditRow } from "../engine/records/audit.ts";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import type { TaskRepository } from "../engine/repository/task-repository.ts";
import { ifDamaged } from "../engine/storage.ts";
import { A2AError, invalidParams } from "../protocol/errors.ts";
import { isPlaceholder } from "../store/placeholder.ts";
import type { Actions } from "./actions.ts";
import { erasedReply, erasedTask } from "./erased.ts";
import type { ErasedRecord } from "./erased-record.ts";
import type { Operator } from "./identity.ts";
import type { ErasureCount } from "./list-views.ts";
import type { Overview, Search } from "./queries.ts";
import { batchesOf } from "./search.ts";
import type { Erasure } from "./views.ts";

const REASON = "Its data is being erased.";
/** How long an erasure waits, in total, for its tasks to cancel their children. */
const CANCEL_WAIT_MS = 5000;
/** A count yields to other work after this many records. */
const COUNT_SLICE = 50;

type Erasable = Pick<Search, "id" | "contextId" | "tenant" | "caller">;

export async function erase(
  tasks: TaskRepository,
  overview: Overview,
  actions: Actions,
  what: Erasable,
  { name: operator, verified }: Operator,
): Promise<Erasure> {
  if (what.contextId !== undefined && what.caller === undefined) await checkOneCaller(overview, what);
  const result = { tasks: 0, replies: 0 };
  const remaining = new Set<string>();
  let timeout: AbortSignal | undefined;

  /** Cancels the task. Resolves to it once it has no child left to cancel, or at the timeout. */
  const stop = async ({ id, finishedAt }: TaskRecord): Promise<TaskRecord | undefined> => {
    if (finishedAt === undefined) await actions.cancel(id, REASON).catch(ignoreIfEnded);
    const signal = (): AbortSignal => (timeout ??= sharedTimeout(CANCEL_WAIT_MS));
    return tasks.waitUntil(id, isIdle, signal).catch(() => tasks.find(id));
  };

  const eraseReplies = async (replies: ReplyRecord[]): Promise<void> => {
    const by = { erasedAt: tasks.now(), operator, verified };
    result.replies += await overview.eraseReplies(replies.map((reply) => erasedReply(reply, by)));
  };

  /**
   * Children are erased first, so that an interrupted erasure can still find them through their parent. With `othersStay`,
   * the tasks' contexts may have tasks that are not erased.
   */
  const eraseAll = async (batch: TaskRecord[], othersStay: boolean): Promise<void> => {
    const stopped = await Promise.all(batch.map((task) => (isIdle(task) || isPlaceholder(task) ? task : stop(task))));
    const ready: ErasedRecord[] = [];
    for (const task of stopped.filter((one) => one !== undefined)) {
      const auditLog = await overview.auditLog(task.id, "action").catch(ifDamaged([]));
      const { children, replies } = await madeBy(overview, task, auditLog);
      if (replies.length > 0) await eraseReplies(replies);
      if (children.length > 0) await eraseAll(children, true);
      if (othersStay) await overview.eraseCopies(task);
      // A task whose record is damaged cannot be canceled, and runs no more.
      if ((isIdle(task) || isPlaceholder(task)) && !children.some(({ id }) => remaining.has(id)))
        ready.push(erasedTask(task, auditLog, { erasedAt: tasks.now(), operator, verified }));
      else remaining.add(task.id);
    }
    result.tasks += await overview.eraseTasks(
      ready,
      batch.filter(isPlaceholder).map(({ id }) => id),
    );
  };

  for await (const batch of batchesOf((page) => overview.tasks(page), what))
    await eraseAll(batch, what.id !== undefined);
  for await (const batch of batchesOf((page) => overview.replies(page), what)) await eraseReplies(batch);
  const isWholeCaller = what.id === undefined && what.contextId === undefined;
  await overview.eraseFiles(isWholeCaller ? what : {}).finally(() => overview.scrub());
  return { ...result, remaining: [...remaining] };
}

/** What `erase` would delete now. */
export async function countErasable(overview: Overview, what: Erasable): Promise<ErasureCount> {
  if (what.contextId !== undefined && what.caller === undefined) await checkOneCaller(overview, what);
  const counts = { tasks: 0, replies: 0, unfinished: 0 };
  const [seen, users] = [new Set<string>(), new Set<string>()];
  const add = async (record: TaskRecord | ReplyRecord, isNamed: boolean): Promise<void> => {
    // A child's caller is its parent agent, if the parent had no user to act for.
    if (isNamed) users.add(record.caller.onBehalfOf ?? record.caller.subject);
    if (seen.has(record.id)) return;
    seen.add(record.id);
    if ("request" in record) {
      counts.replies++;
      return;
    }
    counts.tasks++;
    if (record.finishedAt === undefined) counts.unfinished++;
    const auditLog = await overview.auditLog(record.id, "action").catch(ifDamaged([]));
    const { children, replies } = await madeBy(overview, record, auditLog);
    for (const made of [...children, ...replies]) await add(made, false);
  };
  let read = 0;
  for await (const record of recordsOf(overview, what)) {
    await add(record, true);
    if (++read % COUNT_SLICE === 0) await nextTurn();
  }
  return { ...counts, users: users.size };
}

/** Callers choose their context ids, so one id can name the conversations of several callers. */
async function checkOneCaller(overview: Overview, what: Erasable): Promise<void> {
  const callers = new Set<string>();
  for await (const { caller } of recordsOf(overview, what)) {
    if (callers.add(caller.onBehalfOf ?? caller.subject).size === 1) continue;
    throw invalidParams({ field: "caller", description: "is needed, as several callers have a context of that id" });
  }
}

/**
 * The tasks and replies that the task's delegations created in this store. They are found by message id, because the
 * parent may have no task id: after an executor's direct Message, or a reply that came too late.
 */
async function madeBy(
  overview: Overview,
  task: TaskRecord,
  auditLog: readonly AuditRow[],
): Promise<{ children: TaskRecord[]; replies: ReplyRecord[] }> {
  const entries = auditLog.flatMap((row) => row.entries);
  const delegations = entries.flatMap((entry) => (entry.kind === "delegated" && entry.local ? entry : []));
  const messageIds = new Set(delegations.map(({ id }) => id));
  const children: TaskRecord[] = [];
  const replies: ReplyRecord[] = [];
  for (const contextId of new Set(delegations.map((one) => one.contextId ?? one.id))) {
    for await (const found of recordsOf(overview, { contextId, tenant: task.caller.tenant })) {
      const isReply = "request" in found;
      const { messageId } = isReply ? found.request : found;
      if (found.caller.subject !== `agent:${task.agent}` || !messageIds.has(messageId)) continue;
      if (isReply) replies.push(found);
      else children.push(found);
    }
  }
  return { children, replies };
}

async function* recordsOf(overview: Overview, what: Erasable): AsyncGenerator<TaskRecord | ReplyRecord> {
  for await (const batch of batchesOf((page) => overview.tasks(page), what)) yield* batch;
  for await (const batch of batchesOf((page) => overview.replies(page), what)) yield* batch;
}

function sharedTimeout(ms: number): AbortSignal {
  const signal = AbortSignal.timeout(ms);
  setMaxListeners(0, signal);
  return signal;
}

function isIdle({ finishedAt, wakeAt }: TaskRecord): boolean {
  return finishedAt !== undefined && wakeAt === undefined;
}

function ignoreIfEnded(error: unknown): void {
  if (!(error instanceof A2AError && ["TASK_NOT_CANCELABLE", "TASK_NOT_FOUND"].includes(error.code))) throw error;
}
