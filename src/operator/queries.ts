/** The operator's queries, across agents and callers. */

import type { Sql } from "sql-template-tag";
import sql, { bulk, raw } from "sql-template-tag";
import type { AuditRow, Level } from "../engine/records/audit.ts";
import { LEVEL } from "../engine/records/audit.ts";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import { eraseCopies } from "../features/journal-copies/erase.ts";
import type { Database } from "../store/database.ts";
import { allOf, parsed } from "../store/database.ts";
import { releaseFiles } from "../store/files/file-rows.ts";
import { sweepFiles } from "../store/files/sweep.ts";
import { keyOf } from "../store/keys.ts";
import { selectListedReplies } from "../store/placeholder.ts";
import { isNotDamaged } from "../store/quarantine.ts";
import { deleteTasks } from "../store/retention.ts";
import type { Table } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { selectListedTasks, tasksAmong } from "../store/task-rows.ts";
import { activitiesOf } from "./activity.ts";
import { originsOf } from "./causes.ts";
import type { ErasedRecord } from "./erased-record.ts";
import { type Found, lookUp, type Wanted } from "./id-lookup.ts";
import { childCountsOf, inputsOf } from "./previews.ts";
import { type PreviewRead, previewReadsOf, recordPreviews } from "./previews-read.ts";
import type { Activity } from "./statistics-views.ts";
import { conditionsOf, newestIds, type Search, type TaskSearch } from "./task-query.ts";
import type { Inbox } from "./views.ts";

export type { Search, TaskSearch };

/** A cursor into a list of tasks that is sorted by a time. */
export interface Place {
  at: number;
  id: string;
}

export class Overview {
  readonly #store: Store;
  readonly #db: Database;

  constructor(store: Store) {
    this.#store = store;
    this.#db = store.db;
  }

  /** The `max` latest rows of this level or a higher one, the earliest first. */
  async auditLog(id: string, level: Level, max = Number.MAX_SAFE_INTEGER): Promise<AuditRow[]> {
    const query = sql`SELECT task_id AS id, body AS json FROM audit_log WHERE task_id = ${id} AND level >= ${LEVEL[level]} ORDER BY version DESC LIMIT ${max}`;
    return (await parsed<AuditRow>(this.#db, "audit_log", query)).reverse();
  }

  /** `tasks`, `replies` and `erased` return the newest first. */
  tasks(search: TaskSearch): Promise<TaskRecord[]> {
    return tasksAmong(this.#db, newestIds(this.#db.dialect, search), "tasks.id DESC");
  }

  lookUp(wanted: Wanted): Promise<Found> {
    return lookUp(this.#db, wanted);
  }

  childCounts(ids: string[]): Promise<Map<string, number>> {
    return childCountsOf(this.#db, ids);
  }

  /** By task id. If the read cannot be audited, as on a full disk, there are none, and the list still works. */
  async previews(ids: string[], read: PreviewRead): Promise<Map<string, string>> {
    const inputs = await inputsOf(this.#db, ids);
    return recordPreviews(this.#db, [...inputs.keys()], read).then(
      () => inputs,
      () => new Map(),
    );
  }

  origins(tasks: readonly TaskRecord[]): Promise<Map<string, TaskRecord>> {
    return originsOf(this.#db, tasks);
  }

  previewReads(id: string): Promise<PreviewRead[]> {
    return previewReadsOf(this.#db, id);
  }

  activities(tasks: readonly TaskRecord[]): Promise<Map<string, Activity>> {
    return activitiesOf(this.#db, tasks);
  }

  /** How many of each kind the inbox has, on all pages. */
  async troubles(): Promise<Inbox["totals"]> {
    const [counts = { held: 0, deadWebhooks: 0, damaged: 0 }] = await this.#db.all<Inbox["totals"]>(sql`SELECT
      (SELECT count(*) FROM tasks ${this.#db.dialect.indexedBy("tasks_held")} WHERE held = 1 AND ${isNotDamaged("tasks.id")}) AS held,
      (SELECT count(*) FROM webhooks WHERE dead_at IS NOT NULL AND ${isNotDamaged("webhooks.task_id")}) AS "deadWebhooks",
      (SELECT count(*) FROM damaged) AS damaged`);
    return counts;
  }

  replies(search: Search): Promise<ReplyRecord[]> {
    const { caller } = search;
    return this.#newest("replies", search, caller !== undefined && sql`${keyOf(caller)} IN (caller_key, user_key)`);
  }

  erased(search: Omit<Search, "contextId" | "caller">): Promise<ErasedRecord[]> {
    return this.#newest("erased", search, false);
  }

  /** The tasks that wait for an answer, by `answerBy`. `total` counts all pages. */
  async asking(after: Place | undefined, limit: number): Promise<{ tasks: TaskRecord[]; total: number }> {
    const from = sql`FROM tasks ${this.#db.dialect.indexedBy("tasks_asking")} WHERE answer_by IS NOT NULL AND ${isNotDamaged("tasks.id")}`;
    const [[count], tasks] = await Promise.all([
      this.#db.all<{ total: number }>(sql`SELECT count(*) AS total ${from}`),
      selectListedTasks(
        this.#db,
        sql`${from} AND (answer_by, id) > (${after?.at ?? 0}, ${after?.id ?? ""}) ORDER BY answer_by, id LIMIT ${limit}`,
      ),
    ]);
    return { tasks, total: count?.total ?? 0 };
  }

  /** The held tasks, oldest first. */
  held(limit: number, offset = 0): Promise<TaskRecord[]> {
    return selectListedTasks(
      this.#db,
      sql`FROM tasks ${this.#db.dialect.indexedBy("tasks_held")} WHERE held = 1 ORDER BY id LIMIT ${limit} OFFSET ${offset}`,
    );
  }

  /** The tasks that ended before the time `before`, by `finishedAt`. */
  ended({ at, id }: Place, before: number, limit: number): Promise<TaskRecord[]> {
    return selectListedTasks(
      this.#db,
      sql`FROM tasks ${this.#db.dialect.indexedBy("tasks_finished")} WHERE finished_at >= ${at} AND finished_at < ${before}
        AND (finished_at > ${at} OR id > ${id}) ORDER BY finished_at, id LIMIT ${limit}`,
    );
  }

  /**
   * Replaces each task with its erased record, if it has ended and has no `wakeAt`, or is `damaged`. Resolves to their number. A task's
   * costs are kept as long as that record, so an erasure does not refill an allowance.
   */
  eraseTasks(records: readonly ErasedRecord[], damaged: readonly string[] = []): Promise<number> {
    const isIdle = sql`(coalesce(finished_at, -1) >= 0 AND wake_at IS NULL OR id ${this.#db.dialect.anyOf(damaged)})`;
    return this.#erase(records, "tasks", isIdle, (ids) => deleteTasks(this.#db, ids, isIdle, "with any task"));
  }

  /** Erases what other tasks have copied from the memory and the conversation of this task's context. */
  eraseCopies(task: TaskRecord): Promise<void> {
    return eraseCopies(this.#db, task);
  }

  eraseReplies(records: readonly ErasedRecord[]): Promise<number> {
    return this.#erase(records, "replies", sql`true`, (ids) => [
      sql`DELETE FROM replies WHERE id ${this.#db.dialect.anyOf(ids)}`,
      sql`DELETE FROM damaged WHERE task_id ${this.#db.dialect.anyOf(ids)}`,
    ]);
  }

  /**
   * Deletes the files of what was erased, and with a `caller` also that user's unused uploads. Rejects if the file store
   * fails, and a later sweep then deletes them.
   */
  async eraseFiles({ tenant, caller }: Pick<Search, "tenant" | "caller">): Promise<void> {
    if (caller !== undefined) {
      const isTheirs = allOf(
        sql`user_key = ${keyOf(caller)}`,
        tenant !== undefined && sql`tenant_key = ${keyOf(tenant)}`,
      );
      await this.#db.transaction(sql`UPDATE files SET held_until = 0, check_at = 0 WHERE ${isTheirs}`);
    }
    await sweepFiles(this.#store);
  }

  /** Removes traces of erased data from the store's files. If that fails, the next start tries again. */
  async scrub(): Promise<void> {
    await this.#db.scrub({ ifQuick: true }).catch(() => {});
  }

  async #erase(
    records: readonly ErasedRecord[],
    table: Table,
    condition: Sql,
    deletion: (ids: string[]) => Sql[],
  ): Promise<number> {
    if (records.length === 0) return 0;
    const { anyOf, forUpdate } = this.#db.dialect;
    const ids = records.map(({ id }) => id);
    const rows = records.map((one) => [
      one.id,
      one.agent,
      keyOf(one.tenant),
      sql`CAST(${one.erasedAt} AS bigint)`,
      JSON.stringify(one),
    ]);
    await this.#store.compact();
    const [erased = []] = await this.#db.transaction(
      sql`INSERT INTO erased SELECT * FROM (VALUES ${bulk(rows)}) given
        WHERE column1 IN (SELECT id FROM ${raw(table)} WHERE id ${anyOf(ids)} AND ${condition} ORDER BY id ${forUpdate})
        ON CONFLICT DO NOTHING RETURNING 1`,
      ...deletion(ids),
      ...releaseFiles(this.#db.dialect, ids, "at once"),
      ...this.#db.markForScrub("erased"),
    );
    return erased.length;
  }

  #newest<Record>(table: Table, search: Search, more: Sql | false): Promise<Record[]> {
    const where = allOf(conditionsOf(search), more);
    const rest = sql`WHERE ${where} ORDER BY id DESC LIMIT ${search.limit}`;
    if (table === "replies") return selectListedReplies(this.#db, rest) as Promise<Record[]>;
    return parsed(this.#db, table, sql`SELECT id, record AS json FROM ${raw(table)} ${rest}`);
  }
}
