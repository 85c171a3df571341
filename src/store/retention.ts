/** Deletes data that is older than the retention period. */

import type { Sql } from "sql-template-tag";
import sql, { raw } from "sql-template-tag";
import type { Database } from "./database.ts";
import type { Table } from "./schema.ts";
import { TASK_TABLES } from "./schema.ts";
import type { Store } from "./store.ts";

const PRUNE_BATCH = 200;
const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 3_600_000;

/** Prunes now and from time to time. Returns the function that stops it. */
export function startRetention(store: Store, retention: number): () => void {
  const interval = Math.min(Math.max(retention / 2, MIN_INTERVAL_MS), MAX_INTERVAL_MS);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const sweep = async (): Promise<void> => {
    // A store that cannot write has logged why, and the next sweep tries again.
    const more = await prune(store, Date.now() - retention, Date.now()).catch(() => false);
    if (!stopped) timer = setTimeout(sweep, more ? 0 : interval).unref();
  };
  void sweep();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/**
 * Deletes one batch of old data: tasks, replies and erasure records from before `finishedBefore`, and expired
 * idempotency records and rate windows. A task with a pending delivery or cancel is kept. Resolves to whether more may
 * be left.
 */
export async function prune(store: Store, finishedBefore: number, now: number): Promise<boolean> {
  const { db } = store;
  const { anyOf } = db.dialect;
  const limit = raw(`LIMIT ${PRUNE_BATCH}`);
  const isOld = sql`finished_at < ${finishedBefore} AND wake_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM webhooks WHERE task_id = tasks.id AND due_at IS NOT NULL)`;
  const idsOf = async (query: Sql): Promise<string[]> => (await db.all<{ id: string }>(query)).map(({ id }) => id);
  const tasks = await idsOf(sql`SELECT id FROM tasks WHERE ${isOld} ORDER BY finished_at ${limit}`);
  const erased = await idsOf(sql`SELECT id FROM erased WHERE erased_at < ${finishedBefore} ${limit}`);
  const some = (table: Table, key: string, where: Sql): Sql =>
    sql`DELETE FROM ${raw(`${table} WHERE ${key} IN (SELECT ${key} FROM ${table}`)} WHERE ${where} ${limit}) AND ${where} RETURNING 1`;
  const [replies = [], keys = [], windows = []] = await db.transaction(
    some("replies", "id", sql`created_at < ${finishedBefore}`),
    some("idempotency", "key", sql`expires_at <= ${now}`),
    some("rate_windows", "key", sql`ends_at <= ${now}`),
    ...deleteTasks(db, tasks, isOld),
    sql`DELETE FROM erased WHERE id ${anyOf(erased)}`,
    sql`DELETE FROM costs WHERE task_id ${anyOf([...tasks, ...erased])} AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task_id)`,
  );
  const more = [tasks, erased, replies, keys, windows].some(({ length }) => length === PRUNE_BATCH);
  if (!more) await Promise.all([store.compact(), db.prune?.()]);
  return more;
}

/** Returns statements that delete the given tasks that meet `condition`, with all their rows except their costs. */
export function deleteTasks({ dialect }: Database, ids: readonly string[], condition: Sql): Sql[] {
  if (ids.length === 0) return [];
  const among = dialect.anyOf(ids);
  // Lock in the same order as a batch does, to avoid deadlocks.
  const chosen = sql`SELECT id FROM tasks WHERE id ${among} AND ${condition} ORDER BY id ${dialect.forUpdate}`;
  return [
    sql`DELETE FROM tasks WHERE id IN (${chosen})`,
    ...TASK_TABLES.map(
      (table) =>
        sql`DELETE FROM ${raw(table)} WHERE task_id ${among} AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task_id)`,
    ),
  ];
}
