import type { Sql } from "sql-template-tag";
import sql, { empty, join as joinSql, raw } from "sql-template-tag";
import type { Reservation } from "../engine/memory/budget.ts";
import { memoryFor } from "../engine/memory/estimates.ts";
import type { Owner, TaskRecord } from "../engine/records/task.ts";
import type {
  Batch,
  BatchReads,
  EventPage,
  IdempotencyRecord,
  JournalPage,
  Outcome,
  TaskStorage,
  WatchList,
} from "../engine/storage.ts";
import { A2AError } from "../protocol/errors.ts";
import { TASK_STATES } from "../protocol/states.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Backlog, WaitingCaller } from "../telemetry/metrics.ts";
import { readOutcomes, StoreBatch } from "./batch.ts";
import type { Database } from "./database.ts";
import { allOf } from "./database.ts";
import { decodeEvents, readEvents } from "./event-rows.ts";
import { FileStore } from "./files/file-store.ts";
import { withStashedParts, withStashedResult } from "./files/stashed.ts";
import { timeOrderedIds } from "./ids.ts";
import { keyOf, ownerKey, scopeKey, searchable, textOfKey } from "./keys.ts";
import { openTasksByVersion } from "./open-tasks.ts";
import { isPlaceholder, selectListedReplies } from "./placeholder.ts";
import { isNotDamaged } from "./quarantine.ts";
import { selectListedTasks, selectTasks, tasksAmong } from "./task-rows.ts";

export interface TaskQuery extends Owner {
  /** Lists other callers' tasks in the tenant that wait for one of these scopes, instead of the caller's own. */
  awaitingScopes?: readonly string[];
  exceptSkills?: readonly string[];
  contextId?: string;
  state?: TaskState;
  /** Only tasks whose status is from this time or later. */
  since?: number;
  /** Only tasks that come after this one in the list. */
  after?: { statusAt: number; id: string };
  limit: number;
}

/** What a scheduler needs to know of a task. `version`, `tenant`, `caller` and `owner` are keys, as `keyOf` makes them. */
export interface ReadyTask extends Pick<TaskRecord, "id" | "agent" | "epoch"> {
  version: string;
  tenant: string;
  caller: string;
  owner: string;
  answered?: boolean;
}

const MAX_WAITING_CALLERS = 10;
/** A page of a journal ends at whichever comes first. */
const JOURNAL_PAGE = { rows: 1000, bytes: 1024 * 1024 };

/** Stores tasks on either database. It has no task logic and no cache. */
export class Store implements TaskStorage {
  readonly db: Database;
  readonly files: FileStore;
  #lastBatch: Promise<void>;
  #batches = 0;
  /** The time in milliseconds, which is the same for every process of this store. */
  readonly now = (): number => this.db.counters.now();
  /** Returns an id that sorts after those that were made earlier, by any process of this store. */
  readonly newId = timeOrderedIds(this.now);

  constructor(db: Database, blobs = db.blobs) {
    this.db = db;
    this.files = new FileStore(db, blobs, this.now);
    this.#lastBatch = db.opened.catch(() => {});
  }

  get shared(): boolean {
    return this.db.feed !== undefined;
  }

  get healthy(): boolean {
    return this.db.healthy;
  }

  /** Begins a batch after the previous one has ended. With `purge`, the batch compacts every tail. */
  async begin(reads?: BatchReads, purge = false): Promise<Batch> {
    const earlier = this.#lastBatch;
    let done = (): void => {};
    this.#lastBatch = new Promise((resolve) => {
      done = resolve;
    });
    await earlier;
    const batch = new StoreBatch(this.db, this.db.firstBatch + this.#batches++, done, purge);
    try {
      if (reads) await batch.read(reads);
      return batch;
    } catch (error) {
      await batch.abort();
      throw error;
    }
  }

  /** Compacts every tail, so that no chunk is stored anywhere but in its task's events. */
  async compact(): Promise<void> {
    await (await this.begin(undefined, true)).commit();
  }

  subscribe(list: WatchList): () => void {
    return this.db.feed?.subscribe(list) ?? (() => {});
  }

  async task(id: string): Promise<TaskRecord | undefined> {
    return (await selectTasks(this.db, sql`FROM tasks WHERE id = ${searchable(id)}`))[0];
  }

  /** The outcome of the message with this idempotency record, if the message was accepted before. */
  async outcome(record: IdempotencyRecord): Promise<Outcome | undefined> {
    const outcome = (await readOutcomes(this.db, [record])).get(record.key);
    if (outcome instanceof A2AError) throw outcome;
    return outcome;
  }

  async events(id: string, after: number, upTo: number, wanted?: number, memory?: Reservation): Promise<EventPage> {
    const tail = this.db.tails.get(id);
    const stored = async (end: number): Promise<EventPage> =>
      withStashedParts(this, id, await readEvents(this.db, id, after, end, wanted, memory), memory);
    if (!tail || upTo <= tail.after || after >= tail.seq) return stored(upTo);
    if (after < tail.after) return stored(tail.after);
    const events = decodeEvents(`[${tail.items}]`, tail.seq).slice(after - tail.after, upTo - tail.after);
    return { events, last: Math.min(upTo, tail.seq) };
  }

  async journal(id: string, from: number): Promise<JournalPage> {
    const sizes = sql`SELECT position, octet_length(body) AS size FROM journal
      WHERE task_id = ${id} AND position >= ${from} AND position < ${from + JOURNAL_PAGE.rows}`;
    const rows = await this.db.all<{
      body: string;
    }>(sql`SELECT body FROM journal WHERE task_id = ${id} AND position >= ${from} AND position <= (
      SELECT max(position) FROM (SELECT position, sum(size) OVER (ORDER BY position) - size AS earlier FROM (${sizes}) sizes) page
      WHERE earlier < ${JOURNAL_PAGE.bytes}
    ) ORDER BY position`);
    const page = this.db.quarantine.decode(id, "journal", () =>
      rows.map(({ body }) => ({ entry: JSON.parse(body), size: body.length, bytes: memoryFor(body) })),
    );
    return withStashedResult(this, id, page);
  }

  /** Lists tasks by status time, latest first. `total` counts all pages. */
  async list(query: TaskQuery): Promise<{ tasks: TaskRecord[]; total: number }> {
    const { contextId, state, since, after, limit, exceptSkills = [], awaitingScopes } = query;
    const { anyOf, indexedBy, countsTable } = this.db.dialect;
    const index = awaitingScopes ? "tasks_awaiting" : contextId === undefined ? "tasks_by_owner" : "tasks_by_context";
    const where = allOf(
      sql`owner_key ${raw(awaitingScopes ? "<>" : "=")} ${ownerKey(query)}`,
      // Naming every state lets one index serve lists with and without a state filter. SQLite reads one page per state
      // from it.
      sql`state IN (${joinSql(state ? [state] : TASK_STATES)})`,
      awaitingScopes &&
        sql`awaited_key IS NOT NULL AND awaited_key ${anyOf(awaitingScopes.map((scope) => scopeKey(query, scope)))}`,
      exceptSkills.length > 0 && sql`NOT skill_key ${anyOf(exceptSkills.map(keyOf))}`,
      contextId !== undefined && sql`context_key = ${keyOf(contextId)}`,
      since !== undefined && sql`status_at >= ${since}`,
    );
    const from = sql`FROM tasks ${indexedBy(index)} WHERE ${where}`;
    const isCounted = countsTable && index === "tasks_by_owner" && since === undefined;
    const count = isCounted
      ? sql`SELECT sum(count) AS total FROM ${countsTable} WHERE ${where}`
      : sql`SELECT count(*) AS total ${from}`;
    const rest = after ? sql`AND (status_at, id) < (${after.statusAt}, ${after.id})` : empty;
    const page = sql`SELECT id ${from} ${rest} ORDER BY status_at DESC, id DESC LIMIT ${limit}`;
    const [[counted], tasks] = await Promise.all([
      this.db.all<{ total: number | null }>(count),
      tasksAmong(this.db, page, "status_at DESC, tasks.id DESC"),
    ]);
    return { tasks, total: counted?.total ?? 0 };
  }

  /** The newest `limit` tasks and replies of a context before `beforeId`, newest first, less the damaged ones. */
  async exchanges(owner: Owner, contextId: string, beforeId: string, limit: number): Promise<Outcome[]> {
    const rest = sql`WHERE context_key = ${keyOf(contextId)} AND owner_key = ${ownerKey(owner)} AND id < ${beforeId} ORDER BY id DESC LIMIT ${limit}`;
    const [tasks, replies] = await Promise.all([
      selectListedTasks(this.db, sql`FROM tasks ${this.db.dialect.indexedBy("tasks_by_context")} ${rest}`),
      selectListedReplies(this.db, rest),
    ]);
    const all: Outcome[] = [...tasks.map((task) => ({ task })), ...replies.map((reply) => ({ reply }))];
    return all
      .filter(({ task, reply }) => !isPlaceholder(task ?? reply))
      .sort((a, b) => ((a.task ?? a.reply).id < (b.task ?? b.reply).id ? 1 : -1))
      .slice(0, limit);
  }

  /** Those of these agents' tasks that have work to do and meet `condition`, the longest waiting first. */
  ready(agents: readonly string[], limit = Number.MAX_SAFE_INTEGER, condition = sql`true`): Promise<ReadyTask[]> {
    return this.db.all(sql`SELECT id, agent, epoch, version_key AS version, tenant_key AS tenant, caller_key AS caller, owner_key AS owner
      ${this.#fromTasksOf("tasks_ready", agents)} ready_at IS NOT NULL AND ${condition} ORDER BY ready_at LIMIT ${limit}`);
  }

  /** Counts the newest `max` ready tasks that have no runner. The keys are those of `callerKey`. */
  async queued(agents: readonly string[], max: number): Promise<Map<string, number>> {
    const newest = sql`SELECT tenant_key || ' ' || caller_key AS caller ${this.#fromTasksOf("tasks_ready", agents)}
      ready_at IS NOT NULL AND runner IS NULL ORDER BY ready_at DESC LIMIT ${max}`;
    const rows = await this.db.all<{ caller: string; count: number }>(
      sql`SELECT caller, count(*) AS count FROM (${newest}) queued GROUP BY caller`,
    );
    return new Map(rows.map(({ caller, count }) => [caller, count]));
  }

  /** The callers with the most tasks that have waited for a runner since before that time. */
  async waitingCallers(before: number): Promise<WaitingCaller[]> {
    const rows = await this.db.all<WaitingCaller>(sql`SELECT agent, tenant_key AS tenant, caller_key AS caller,
        count(*) AS tasks, min(ready_at) AS since
      FROM tasks ${this.db.dialect.indexedBy("tasks_ready")} WHERE ready_at <= ${before} AND runner IS NULL AND ${isNotDamaged("tasks.id")}
      GROUP BY agent, tenant_key, caller_key ORDER BY count(*) DESC LIMIT ${MAX_WAITING_CALLERS}`);
    return rows.map((row) => ({ ...row, tenant: textOfKey(row.tenant), caller: textOfKey(row.caller) }));
  }

  /** These agents' tasks that have a `wakeAt` before that time, the earliest first. */
  timers(
    agents: readonly string[],
    limit: number,
    before = Number.MAX_SAFE_INTEGER,
  ): Promise<{ id: string; agent: string; wakeAt: number }[]> {
    const from = this.#fromTasksOf("tasks_waking", agents);
    return this.db.all(
      sql`SELECT id, agent, wake_at AS "wakeAt" ${from} wake_at < ${before} ORDER BY wake_at LIMIT ${limit}`,
    );
  }

  async held(agents: readonly string[]): Promise<string[]> {
    const rows = await this.db.all<{ id: string }>(sql`SELECT id ${this.#fromTasksOf("tasks_held", agents)} held = 1`);
    return rows.map(({ id }) => id);
  }

  async backlog(): Promise<Backlog> {
    const [backlog] = await this.db.all<Backlog>(sql`SELECT
      (SELECT count(*) FROM tasks WHERE ready_at IS NOT NULL AND runner IS NULL) AS queued,
      (SELECT count(*) FROM outbox) AS notifications,
      (SELECT count(*) FROM webhooks WHERE dead_at IS NOT NULL) AS "deadLetters",
      (SELECT count(*) FROM damaged) AS damaged`);
    const versions = (await openTasksByVersion(this.db)).map((one) => ({ ...one, version: textOfKey(one.version) }));
    return { ...(backlog as Backlog), callers: await this.waitingCallers(Number.MAX_SAFE_INTEGER), versions };
  }

  /** Waits for the batch that is under way. If the last compaction fails, the next start reads the chunks. */
  async close(): Promise<void> {
    this.db.stopWaiting?.();
    await this.compact().catch(() => {});
    await this.db.close();
    this.files.blobs.close?.();
  }

  /** The start of a query for these agents' tasks. A condition must follow it. */
  #fromTasksOf(index: string, agents: readonly string[]): Sql {
    return sql`FROM tasks ${this.db.dialect.indexedBy(index)} WHERE agent ${this.db.dialect.anyOf(agents)} AND ${isNotDamaged("tasks.id")} AND`;
  }
}
