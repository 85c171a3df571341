/**
 * The rows of bulk jobs. A job's targets are stored with it in one transaction, an item for each, so it never reaches a task that
 * came to match later. The filter is not stored, because it may name a caller who is later erased.
 */

import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import type { BulkStatement, RowWrite } from "../../engine/storage.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Database } from "../../store/database.ts";
import { searchable } from "../../store/keys.ts";
import type { Operator } from "../identity.ts";
import type { BulkAction, BulkJob, BulkJobDetail } from "../list-views.ts";
import { iso } from "../summaries.ts";

const KEEP_MS = 7 * 86_400_000;
const MAX_PROBLEMS = 100;

export interface JobRecord {
  id: string;
  action: BulkAction;
  createdAt: number;
  operator: Operator;
  stoppedBy?: Operator;
  reason?: string;
}

export interface Item {
  taskId: string;
  webhookKey: string;
  mark: number;
}

export interface ItemResult {
  outcome: "done" | "skipped" | "failed";
  reason?: string;
}

/** The first outcome stays. */
const SETTLE: BulkStatement = {
  columns: "job_id text, task_id text, webhook_key text, outcome text, reason text",
  sql: `UPDATE bulk_items SET outcome = given.outcome, reason = given.reason FROM given WHERE bulk_items.job_id = given.job_id
    AND bulk_items.task_id = given.task_id AND bulk_items.webhook_key = given.webhook_key AND bulk_items.outcome IS NULL`,
};

export function settleItem(job: JobRecord, item: Item, { outcome, reason }: ItemResult): RowWrite {
  return [SETTLE, [job.id, item.taskId, item.webhookKey, outcome, reason ?? null]];
}

/** Stores a job with at most `max` of its targets, and deletes the old jobs that have ended. */
export async function insertJob(db: Database, job: JobRecord, targets: Sql, max: number): Promise<void> {
  const old = sql`SELECT id FROM bulk_jobs WHERE created_at < ${job.createdAt - KEEP_MS}
    AND NOT EXISTS (SELECT 1 FROM bulk_items WHERE job_id = bulk_jobs.id AND outcome IS NULL)`;
  await db.transaction(
    sql`DELETE FROM bulk_items WHERE job_id IN (${old})`,
    sql`DELETE FROM bulk_jobs WHERE id IN (${old})`,
    sql`INSERT INTO bulk_jobs VALUES (${job.id}, ${job.createdAt}, ${JSON.stringify(job)})`,
    sql`INSERT INTO bulk_items (job_id, task_id, webhook_key, agent, mark, leased_until)
      SELECT CAST(${job.id} AS text), task_id, webhook_key, agent, mark, 0 FROM (${targets}) targets ORDER BY task_id LIMIT ${max}`,
  );
}

/**
 * Takes the next items of the oldest job that has any for these agents. Other processes leave them alone until `until`. That only
 * saves work: an item that two processes take is still done once.
 */
export async function leaseItems(
  db: Database,
  agents: string[],
  { now, until, limit }: { now: number; until: number; limit: number },
): Promise<{ job: JobRecord; items: Item[] } | undefined> {
  const { anyOf, indexedBy } = db.dialect;
  const isFree = sql`outcome IS NULL AND leased_until <= ${now} AND (agent IS NULL OR agent ${anyOf(agents)})`;
  const next = await db.all<{ jobId: string; taskId: string }>(sql`SELECT job_id AS "jobId", task_id AS "taskId"
    FROM bulk_items ${indexedBy("bulk_items_pending")} WHERE ${isFree} ORDER BY job_id, task_id LIMIT ${limit}`);
  const [job] = next[0] ? await selectJobs(db, sql`WHERE id = ${next[0].jobId}`) : [];
  if (!job) return undefined;
  const [items = []] = await db.transaction<Item>(sql`UPDATE bulk_items SET leased_until = ${until}
    WHERE job_id = ${job.id} AND task_id ${anyOf(next.map(({ taskId }) => taskId))} AND ${isFree}
    RETURNING task_id AS "taskId", webhook_key AS "webhookKey", mark`);
  return { job, items };
}

/** Settles the items that no process has taken. The others may be half done, so they are left to finish. */
export async function stopItems(db: Database, id: string, stoppedBy: Operator): Promise<void> {
  const job = await jobRecord(db, id);
  const isUntaken = sql`job_id = ${job.id} AND outcome IS NULL AND leased_until = 0`;
  await db.transaction(
    sql`UPDATE bulk_jobs SET record = ${JSON.stringify({ ...job, stoppedBy })}
      WHERE id = ${job.id} AND EXISTS (SELECT 1 FROM bulk_items WHERE ${isUntaken})`,
    sql`UPDATE bulk_items SET outcome = 'stopped' WHERE ${isUntaken}
      AND task_id IN (SELECT task_id FROM bulk_items WHERE ${isUntaken} ORDER BY task_id ${db.dialect.forUpdate})`,
  );
}

/** The newest first. An older job that still runs is listed too, or nobody could find it to stop it. */
export async function latestJobs(db: Database, limit: number): Promise<BulkJob[]> {
  const jobs = await selectJobs(
    db,
    sql`WHERE id IN (SELECT id FROM bulk_jobs ORDER BY id DESC LIMIT ${limit}) OR EXISTS (
      SELECT 1 FROM bulk_items ${db.dialect.indexedBy("bulk_items_pending")} WHERE job_id = bulk_jobs.id AND outcome IS NULL) ORDER BY id DESC`,
  );
  return Promise.all(jobs.map((job) => progressOf(db, job)));
}

export async function readJob(db: Database, id: string): Promise<BulkJobDetail> {
  const job = await jobRecord(db, id);
  const progress = await progressOf(db, job);
  const problems = await db.all<BulkJobDetail["problems"][number]>(sql`SELECT task_id AS "taskId", outcome, reason
    FROM bulk_items WHERE job_id = ${job.id} AND outcome IN ('skipped', 'failed') ORDER BY outcome, task_id LIMIT ${MAX_PROBLEMS}`);
  return { ...progress, problems };
}

async function jobRecord(db: Database, id: string): Promise<JobRecord> {
  const [job] = await selectJobs(db, sql`WHERE id = ${searchable(id.toLowerCase())}`);
  if (job) return job;
  throw new A2AError(
    "TASK_NOT_FOUND",
    "There is no such bulk job. `errand admin jobs` and GET /api/bulk list the latest ones.",
  );
}

async function selectJobs(db: Database, rest: Sql): Promise<JobRecord[]> {
  return (await db.all<{ record: string }>(sql`SELECT record FROM bulk_jobs ${rest}`)).map(({ record }) =>
    JSON.parse(record),
  );
}

async function progressOf(db: Database, { id, action, operator, createdAt, stoppedBy }: JobRecord): Promise<BulkJob> {
  const [{ matched = 0, done = 0, skipped = 0, failed = 0, stopped = 0 } = {}] = await db.all<Record<string, number>>(
    sql`SELECT count(*) AS matched, count(*) FILTER (WHERE outcome = 'done') AS done, count(*) FILTER (WHERE outcome = 'skipped') AS skipped,
      count(*) FILTER (WHERE outcome = 'failed') AS failed, count(*) FILTER (WHERE outcome = 'stopped') AS stopped
      FROM bulk_items WHERE job_id = ${id}`,
  );
  const state = done + skipped + failed + stopped < matched ? "running" : stopped > 0 ? "stopped" : "done";
  const counts = { matched, done, skipped, failed, stopped };
  return { id, action, by: operator.name, createdAt: iso(createdAt), state, ...counts, stoppedBy: stoppedBy?.name };
}
