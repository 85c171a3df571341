/** Deletes data that is older than the retention period. */

import type { Sql } from "sql-template-tag";
import sql, { empty, raw } from "sql-template-tag";
import type { Database } from "./database.ts";
import { releaseFiles } from "./files/file-rows.ts";
import type { Table } from "./schema.ts";
import { TASK_TABLES } from "./schema.ts";
import type { Store } from "./store.ts";

const PRUNE_BATCH = 200;
/** A deletion needs about as much free disk as it frees, until it is committed. So a batch ends at this size. */
const PRUNE_BYTES = 2 * 1024 * 1024;
const CHECK_MS = 10_000;
const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 3_600_000;

/** Prunes now and from time to time. Returns the function that stops it. */
export function startRetention(store: Store, retention: number): () => void {
  const interval = Math.min(Math.max(retention / 2, MIN_INTERVAL_MS), MAX_INTERVAL_MS);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  let dueAt = 0;
  const sweep = async (): Promise<void> => {
    let more = false;
    // A store that cannot write may have a full disk, so it is pruned early. It has logged why if this fails too.
    if (performance.now() >= dueAt || !store.healthy) {
      const left = await prune(store, store.now() - retention, store.now()).catch(() => undefined);
      more = left === true;
      dueAt = left === false ? performance.now() + interval : 0;
    }
    if (!stopped) timer = setTimeout(sweep, more ? 0 : Math.min(interval + 1, CHECK_MS)).unref();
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
  const sizeIn = (table: Table): Sql =>
    sql`(SELECT coalesce(sum(octet_length(body)), 0) FROM ${raw(table)} WHERE task_id = old.id)`;
  const tasks = await firstBatch(
    db,
    sql`SELECT id, ${sizeIn("events")} + ${sizeIn("journal")} AS size
    FROM (SELECT id, finished_at FROM tasks WHERE ${isOld} ORDER BY finished_at ${limit}) old ORDER BY finished_at`,
  );
  const replies = await firstBatch(
    db,
    sql`SELECT id, octet_length(record) AS size FROM replies WHERE created_at < ${finishedBefore} ${limit}`,
  );
  const erased = await idsOf(sql`SELECT id FROM erased WHERE erased_at < ${finishedBefore} ${limit}`);
  const some = (table: Table, key: string, where: Sql): Sql =>
    sql`DELETE FROM ${raw(`${table} WHERE ${key} IN (SELECT ${key} FROM ${table}`)} WHERE ${where} ${limit}) AND ${where} RETURNING 1`;
  const [keys = [], windows = []] = await db.deleteAndShrink(
    some("idempotency", "key", sql`expires_at <= ${now}`),
    some("rate_windows", "key", sql`ends_at <= ${now}`),
    sql`DELETE FROM replies WHERE id ${anyOf(replies.ids)}`,
    ...deleteTasks(db, tasks.ids, isOld, "with the last task"),
    ...releaseFiles(db.dialect, [...tasks.ids, ...replies.ids], store.now()),
    sql`DELETE FROM erased WHERE id ${anyOf(erased)}`,
    sql`DELETE FROM costs WHERE task_id ${anyOf([...tasks.ids, ...erased])} AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task_id)`,
  );
  const more = tasks.more || replies.more || [erased, keys, windows].some(({ length }) => length === PRUNE_BATCH);
  if (!more) await store.compact().then(() => db.prune());
  return more;
}

/** Runs a query for the columns `id` and `size`, and keeps the first rows that fit in a batch, and at least one. */
async function firstBatch(db: Database, query: Sql): Promise<{ ids: string[]; more: boolean }> {
  const rows = await db.all<{ id: string; size: number }>(query);
  const ids: string[] = [];
  let bytes = 0;
  for (const { id, size } of rows) {
    bytes += size;
    if (bytes > PRUNE_BYTES && ids.length > 0) return { ids, more: true };
    ids.push(id);
  }
  return { ids, more: rows.length === PRUNE_BATCH };
}

/**
 * Returns statements that delete the given tasks that meet `condition`, with all their rows except their costs. `memory` says when
 * that of their contexts goes: it may hold the words of any task, so an erasure cannot keep it.
 */
export function deleteTasks(
  { dialect }: Database,
  ids: readonly string[],
  condition: Sql,
  memory: "with any task" | "with the last task",
): Sql[] {
  if (ids.length === 0) return [];
  const among = dialect.anyOf(ids);
  // Lock in the same order as a batch does, to avoid deadlocks.
  const chosen = sql`SELECT id FROM tasks WHERE id ${among} AND ${condition} ORDER BY id ${dialect.forUpdate}`;
  const isLast = sql`AND NOT EXISTS (SELECT 1 FROM tasks ${dialect.indexedBy("tasks_by_context")}
    WHERE context_key = gone.context_key AND owner_key = gone.owner_key AND NOT coalesce(id ${among} AND ${condition}, false))`;
  return [
    sql`DELETE FROM memory WHERE (context_key, owner_key) IN (
      SELECT context_key, owner_key FROM tasks gone WHERE id IN (${chosen}) ${memory === "with any task" ? empty : isLast})`,
    sql`DELETE FROM tasks WHERE id IN (${chosen})`,
    ...TASK_TABLES.map(
      (table) =>
        sql`DELETE FROM ${raw(table)} WHERE task_id ${among} AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task_id)`,
    ),
  ];
}
