import type { Logger } from "../../telemetry/log.ts";
import { describeError } from "../../telemetry/log.ts";
import type { JournalEntry, LogEvent, Owner, ReplyRecord, TaskRecord } from "../records.ts";
import { type Change, type Outcome, outcomeGone, type Receipt, type Store, type TaskQuery } from "../store.ts";
import { Watchers } from "../watchers.ts";
import { contextColumns, fromJson, isTurn, ownerColumns, stateColumns, toJson } from "./columns.ts";
import { Database, type SqlValue } from "./database.ts";
import { GroupCommit } from "./group-commit.ts";
import { YoungTasks } from "./young-tasks.ts";

/** A page of events ends at whichever comes first. Together they bound what a slow reader holds in memory. */
const PAGE_EVENTS = 512;
const PAGE_BYTES = 512 * 1024;
const PRUNE_BATCH = 200;

const OWNED = "agent = ? AND tenant = ? AND subject = ?";
// The unary plus keeps the planner on the small partial indexes.
const SERVED = "+agent IN (SELECT value FROM json_each(?))";

export class SqliteStore implements Store {
  readonly #db: Database;
  readonly #commits: GroupCommit;
  readonly #watchers = new Watchers();
  readonly #young = new YoungTasks();

  constructor(path: string, log: Logger) {
    this.#db = new Database(path);
    this.#commits = new GroupCommit(this.#db, (error) => {
      this.#young.clear();
      if (this.healthy)
        log.error({ store: path, error: describeError(error) }, "Cannot write to the store; is the disk full?");
    });
  }

  get healthy(): boolean {
    return this.#commits.healthy;
  }

  create(change: Change, receipt?: Receipt): Promise<Outcome> {
    return this.#write(receipt, () => {
      const { task } = change;
      const record = JSON.stringify(task);
      this.#db.run(
        `INSERT INTO tasks (id, agent, tenant, subject, context_id, state, status_at, ready_at, wake_at, finished_at, held, record)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        task.id,
        ...contextColumns(task, task.contextId),
        ...stateColumns(task),
        record,
      );
      this.#young.begin(task.id);
      return this.#append(change, record, receipt);
    });
  }

  update(
    id: string,
    decide: (task: TaskRecord) => Change | undefined,
    receipt?: Receipt,
  ): Promise<Outcome | undefined> {
    return this.#write<Outcome | undefined>(receipt, () => {
      const task = this.#task(id);
      if (!task) return () => undefined;
      const before = stateColumns(task);
      let change: Change | undefined;
      try {
        change = decide(task);
      } catch (refusal) {
        // The refusal may rest on an earlier write of this transaction, so it too waits for the commit.
        return () => {
          throw refusal;
        };
      }
      if (!change) return () => ({ task });
      const after = stateColumns(change.task);
      const record = JSON.stringify(change.task);
      // SQLite rewrites the index of every column that is set, changed or not; a chunk changes none of them.
      if (after.every((value, at) => value === before[at])) {
        this.#db.run("UPDATE tasks SET record = ? WHERE id = ?", record, id);
      } else {
        this.#db.run(
          "UPDATE tasks SET state = ?, status_at = ?, ready_at = ?, wake_at = ?, finished_at = ?, held = ?, record = ? WHERE id = ?",
          ...after,
          record,
          id,
        );
      }
      return this.#append(change, record, receipt);
    });
  }

  addReply(reply: ReplyRecord, receipt?: Receipt): Promise<Outcome> {
    return this.#write(receipt, () => {
      this.#db.run(
        "INSERT INTO replies (id, agent, tenant, subject, context_id, created_at, record) VALUES (?, ?, ?, ?, ?, ?, ?)",
        reply.id,
        ...contextColumns(reply, reply.contextId),
        reply.createdAt,
        JSON.stringify(reply),
      );
      this.#keep(receipt, reply.id);
      return () => ({ reply });
    });
  }

  prune(finishedBefore: number, now: number): Promise<boolean> {
    return this.#commits.add(() => {
      const oldest = `SELECT id FROM tasks WHERE finished_at < ? ORDER BY finished_at LIMIT ${PRUNE_BATCH}`;
      this.#db.run(`DELETE FROM events WHERE task_id IN (${oldest})`, finishedBefore);
      this.#db.run(`DELETE FROM journal WHERE task_id IN (${oldest})`, finishedBefore);
      const deleted = [
        this.#db.run(`DELETE FROM tasks WHERE id IN (${oldest})`, finishedBefore),
        this.#db.run(
          `DELETE FROM replies WHERE id IN (SELECT id FROM replies WHERE created_at < ? LIMIT ${PRUNE_BATCH})`,
          finishedBefore,
        ),
        this.#db.run(
          `DELETE FROM receipts WHERE key IN (SELECT key FROM receipts WHERE expires_at <= ? LIMIT ${PRUNE_BATCH})`,
          now,
        ),
      ];
      if (deleted[0]) this.#young.clear();
      return () => deleted.includes(PRUNE_BATCH);
    });
  }

  watch(id: string, listener: (change: Change) => void): () => void {
    return this.#watchers.add(id, listener);
  }

  async task(id: string): Promise<TaskRecord | undefined> {
    return this.#task(id);
  }

  async outcome(receipt: Receipt): Promise<Outcome | undefined> {
    return this.#earlier(receipt)?.();
  }

  async events(id: string, after: number, upTo: number): Promise<LogEvent[]> {
    const young = this.#young.get(id);
    if (young) return young.events.slice(after, upTo).map(fromJson<LogEvent>);
    const range = "FROM events WHERE task_id = ? AND seq > ? AND seq <= ? ORDER BY seq";
    // `octet_length` reads a row's header alone, so the page is cut before any large body is loaded.
    const sizes = this.#db.all<{ bytes: number }>(
      `SELECT octet_length(body) AS bytes ${range}`,
      id,
      after,
      Math.min(upTo, after + PAGE_EVENTS),
    );
    let last = after;
    let total = 0;
    for (const { bytes } of sizes) {
      last++;
      total += bytes;
      if (total >= PAGE_BYTES) break;
    }
    return this.#parsed(`SELECT body AS json ${range}`, id, after, last);
  }

  async turns(id: string, upTo: number): Promise<LogEvent[]> {
    return this.#parsed(
      "SELECT body AS json FROM events INDEXED BY events_turns WHERE task_id = ? AND turn AND seq <= ? ORDER BY seq",
      id,
      upTo,
    );
  }

  async journal(id: string): Promise<JournalEntry[]> {
    const young = this.#young.get(id);
    if (young) return young.journal.map(fromJson<JournalEntry>);
    return this.#parsed("SELECT body AS json FROM journal WHERE task_id = ? ORDER BY position", id);
  }

  async list({
    contextId,
    state,
    since,
    after,
    limit,
    ...owner
  }: TaskQuery): Promise<{ tasks: TaskRecord[]; total: number }> {
    let from = `FROM tasks ${contextId === undefined ? "" : "INDEXED BY tasks_by_context"} WHERE ${OWNED}`;
    const values = ownerColumns(owner);
    const filter = (condition: string, ...given: SqlValue[]): void => {
      from += ` AND ${condition}`;
      values.push(...given);
    };
    if (contextId !== undefined) filter("context_id = ?", JSON.stringify(contextId));
    if (state !== undefined) filter("state = ?", state);
    if (since !== undefined) filter("status_at >= ?", since);
    const total = this.#db.get<{ total: number }>(`SELECT count(*) AS total ${from}`, ...values)?.total ?? 0;
    if (after) filter("(status_at, id) < (?, ?)", after.statusAt, after.id);
    const page = `SELECT record AS json ${from} ORDER BY status_at DESC, id DESC LIMIT ?`;
    return { tasks: this.#parsed(page, ...values, limit), total };
  }

  async exchanges(owner: Owner, contextId: string, beforeId: string, limit: number): Promise<Outcome[]> {
    const where = `WHERE ${OWNED} AND context_id = ? AND id < ?`;
    const values = [...contextColumns(owner, contextId), beforeId];
    return this.#parsed(
      `SELECT id, '{"task":' || record || '}' AS json FROM tasks INDEXED BY tasks_by_context ${where}
       UNION ALL
       SELECT id, '{"reply":' || record || '}' FROM replies ${where}
       ORDER BY id DESC LIMIT ?`,
      ...values,
      ...values,
      limit,
    );
  }

  async ready(agents: readonly string[], limit: number): Promise<string[]> {
    const sql = `SELECT id FROM tasks WHERE ready_at IS NOT NULL AND ${SERVED} ORDER BY ready_at LIMIT ?`;
    return this.#db.all<{ id: string }>(sql, JSON.stringify(agents), limit).map(({ id }) => id);
  }

  async timers(agents: readonly string[], limit: number): Promise<{ id: string; wakeAt: number }[]> {
    const sql = `SELECT id, wake_at AS wakeAt FROM tasks WHERE wake_at IS NOT NULL AND ${SERVED} ORDER BY wake_at LIMIT ?`;
    return this.#db.all(sql, JSON.stringify(agents), limit);
  }

  async held(agents: readonly string[]): Promise<string[]> {
    const sql = `SELECT id FROM tasks INDEXED BY tasks_held WHERE held AND ${SERVED}`;
    return this.#db.all<{ id: string }>(sql, JSON.stringify(agents)).map(({ id }) => id);
  }

  async close(): Promise<void> {
    this.#commits.flush();
    this.#db.checkpoint();
    this.#db.close();
    this.#young.clear();
  }

  #write<Result>(receipt: Receipt | undefined, write: () => () => Result): Promise<Result | Outcome> {
    return this.#commits.add<Result | Outcome>(() => (receipt && this.#earlier(receipt)) ?? write());
  }

  #append(change: Change, record: string, receipt: Receipt | undefined): () => Outcome {
    const { task, events, journal } = change;
    const rows = { record, events: events.map(toJson), journal: journal.map(toJson) };
    for (const [at, event] of events.entries()) {
      const sql = "INSERT INTO events (task_id, seq, turn, body) VALUES (?, ?, ?, ?)";
      this.#db.run(sql, task.id, event.seq, Number(isTurn(event)), rows.events[at] ?? "");
    }
    let position = task.journalLength - journal.length;
    for (const entry of rows.journal) {
      const sql = "INSERT INTO journal (task_id, position, body) VALUES (?, ?, ?)";
      this.#db.run(sql, task.id, position++, entry);
    }
    this.#young.extend(task.id, rows);
    this.#keep(receipt, task.id);
    return () => {
      this.#watchers.notify(change);
      return { task };
    };
  }

  #keep(receipt: Receipt | undefined, outcomeId: string): void {
    if (!receipt) return;
    const sql = "INSERT OR REPLACE INTO receipts (key, outcome_id, expires_at) VALUES (?, ?, ?)";
    this.#db.run(sql, receipt.key, outcomeId, receipt.expiresAt);
  }

  /** If the receipt is held, the function that gives its outcome. */
  #earlier({ key, now }: Receipt): (() => Outcome) | undefined {
    const sql = "SELECT outcome_id AS id FROM receipts WHERE key = ? AND expires_at > ?";
    const id = this.#db.get<{ id: string }>(sql, key, now)?.id;
    if (id === undefined) return undefined;
    const task = this.#task(id);
    if (task) return () => ({ task });
    const [reply] = this.#parsed<ReplyRecord>("SELECT record AS json FROM replies WHERE id = ?", id);
    return () => {
      if (reply) return { reply };
      throw outcomeGone(id);
    };
  }

  #task(id: string): TaskRecord | undefined {
    const young = this.#young.get(id);
    if (young) return fromJson(young.record);
    const [task] = this.#parsed<TaskRecord>("SELECT record AS json FROM tasks WHERE id = ?", id);
    // SQLite reads a bound string only up to a NUL.
    return task?.id === id ? task : undefined;
  }

  #parsed<Value>(sql: string, ...values: SqlValue[]): Value[] {
    return this.#db.all<{ json: string }>(sql, ...values).map(({ json }) => fromJson(json));
  }
}
