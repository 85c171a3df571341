import sql, { raw } from "sql-template-tag";
import type { Owner, ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import type {
  Batch,
  BatchReads,
  BulkStatement,
  Change,
  IdempotencyRecord,
  Outcome,
  RowWrite,
  Stalled,
} from "../engine/storage.ts";
import { A2AError } from "../protocol/errors.ts";
import { isTerminal, TASK_STATES } from "../protocol/states.ts";
import type { Database, TaskSource } from "./database.ts";
import { parsed } from "./database.ts";
import { addEvents } from "./event-rows.ts";
import { ownerKey, searchable } from "./keys.ts";
import { RowWrites } from "./row-writes.ts";
import { insertInto } from "./schema.ts";
import { TailBatch } from "./tails.ts";
import { addRecord, INSERT_REPLY, replyRow, selectTasks } from "./task-rows.ts";

/** A batch takes no further write once its text is this long. */
const MAX_BATCH_TEXT = 16 * 1024 * 1024;

const { columns: IDEMPOTENCY_COLUMNS, sql: INSERT } = insertInto("idempotency");
const INSERT_IDEMPOTENCY: BulkStatement = {
  columns: IDEMPOTENCY_COLUMNS,
  sql: `${INSERT} ON CONFLICT DO NOTHING`,
  checked: true,
};
const REPLACE_IDEMPOTENCY: BulkStatement = {
  columns: `${IDEMPOTENCY_COLUMNS}, now bigint`,
  sql: `UPDATE idempotency SET outcome_id = given.outcome_id, expires_at = given.expires_at FROM given
    WHERE idempotency.key = given.key AND idempotency.expires_at <= given.now`,
  checked: true,
};
const UNFINISHED = raw(TASK_STATES.flatMap((state) => (isTerminal(state) ? [] : `'${state}'`)).join());

/** Turns the changes of one batch into rows. */
export class StoreBatch implements Batch {
  readonly tasks = new Map<string, TaskRecord>();
  readonly outcomes = new Map<string, Outcome | A2AError>();
  readonly #db: Database;
  readonly #rows = new RowWrites();
  readonly #tails: TailBatch;
  readonly #sizeAtStart: number;
  readonly #done: () => void;
  readonly #changed: string[] = [];
  readonly #expiredKeys = new Set<string>();
  /** By owner: how many more unfinished tasks it may have. */
  readonly #room = new Map<string, number>();

  /** `done` is called when it has been committed or given up. With `purge`, it compacts every tail. */
  constructor(db: Database, number: number, done: () => void, purge = false) {
    this.#db = db;
    this.#tails = new TailBatch(db, this.#rows, number, purge);
    this.#sizeAtStart = purge ? -1 : this.#rows.size;
    this.#done = done;
  }

  get full(): boolean {
    return this.#rows.size >= MAX_BATCH_TEXT;
  }

  async read({ tasks, idempotency, owners }: BatchReads): Promise<void> {
    const { dialect, tails, quarantine } = this.#db;
    const maxima = new Map(owners.map(({ owner, max }) => [ownerKey(owner), max]));
    const { all, versions } = await this.#db.lock([...tasks.keys()].map(searchable), [...maxima.keys()]);
    const stale: string[] = [];
    for (const [id, version] of versions) {
      const known = tasks.get(id);
      if (known?.version === version) this.tasks.set(id, known);
      else stale.push(id);
    }
    const loaded =
      stale.length > 0
        ? await selectTasks({ all, tails, quarantine }, sql`FROM tasks WHERE id ${dialect.anyOf(stale)}`)
        : [];
    for (const task of loaded) this.tasks.set(task.id, task);
    for (const [key, outcome] of await readOutcomes({ all, tails, quarantine, dialect }, idempotency)) {
      if (outcome) this.outcomes.set(key, outcome);
      else this.#expiredKeys.add(key);
    }
    for (const [key, max] of maxima) {
      const unfinished = sql`SELECT 1 FROM tasks WHERE owner_key = ${key} AND state IN (${UNFINISHED}) AND finished_at IS NULL LIMIT ${max}`;
      const [found] = await all<{ count: number }>(sql`SELECT count(*) AS count FROM (${unfinished}) unfinished`);
      this.#room.set(key, max - (found?.count ?? 0));
    }
  }

  reserve(owner: Owner): boolean {
    const room = this.#room.get(ownerKey(owner)) ?? 0;
    this.#room.set(ownerKey(owner), room - 1);
    return room > 0;
  }

  add(change: Change): void {
    if (!change.journalOnly) this.#changed.push(change.task.id);
    if (!this.#tails.add(change)) addEvents(this.#rows, change.task.id, change.events);
    if (!change.appendOnly) addRecord(this.#rows, change);
  }

  addReply(reply: ReplyRecord): void {
    this.#rows.add(INSERT_REPLY, replyRow(reply));
  }

  addIdempotency({ key, now, expiresAt }: IdempotencyRecord, outcomeId: string): void {
    if (this.#expiredKeys.has(key)) this.#rows.add(REPLACE_IDEMPOTENCY, [key, outcomeId, expiresAt, now]);
    else this.#rows.add(INSERT_IDEMPOTENCY, [key, outcomeId, expiresAt]);
  }

  addRows(rows: readonly RowWrite[]): void {
    for (const [statement, values] of rows) this.#rows.add(statement, values);
  }

  async commit(stalled?: Stalled): Promise<boolean> {
    try {
      // An empty batch skips compaction, so that it cannot fail on a full disk.
      if (this.#changed.length === 0 && this.#rows.size === this.#sizeAtStart)
        return await this.#db.commit(new RowWrites());
      this.#tails.finish();
      if (!(await this.#db.commit(this.#rows, stalled))) return false;
      this.#tails.committed();
      this.#db.feed?.changed(this.#changed);
      return true;
    } finally {
      this.#done();
    }
  }

  async abort(): Promise<void> {
    await this.#db.commit(new RowWrites()).catch(() => {});
    this.#done();
  }
}

/** For each of the records that is stored: its outcome, an error if that has been deleted, or nothing if it has expired. */
export async function readOutcomes(
  db: TaskSource & Pick<Database, "dialect">,
  records: readonly IdempotencyRecord[],
): Promise<Map<string, Outcome | A2AError | undefined>> {
  const outcomes = new Map<string, Outcome | A2AError | undefined>();
  if (records.length === 0) return outcomes;
  const nowOf = new Map(records.map(({ key, now }) => [key, now]));
  const stored = await db.all<{ key: string; id: string; expiresAt: number }>(
    sql`SELECT key, outcome_id AS id, expires_at AS "expiresAt" FROM idempotency WHERE key ${db.dialect.anyOf([...nowOf.keys()])}`,
  );
  const isCurrent = ({ key, expiresAt }: (typeof stored)[number]): boolean => expiresAt > (nowOf.get(key) ?? 0);
  const found = await outcomesWith(
    db,
    stored.filter(isCurrent).map(({ id }) => id),
  );
  for (const row of stored) outcomes.set(row.key, isCurrent(row) ? (found.get(row.id) ?? deleted(row.id)) : undefined);
  return outcomes;
}

/** A batch holds its locks meanwhile, so the number of queries must not grow with the retries in it. */
async function outcomesWith(db: TaskSource & Pick<Database, "dialect">, ids: string[]): Promise<Map<string, Outcome>> {
  const found = new Map<string, Outcome>();
  if (ids.length === 0) return found;
  const among = db.dialect.anyOf(ids);
  for (const task of await selectTasks(db, sql`FROM tasks WHERE id ${among}`)) found.set(task.id, { task });
  if (ids.every((id) => found.has(id))) return found;
  const replies = sql`SELECT id, record AS json FROM replies WHERE id ${among}`;
  for (const reply of await parsed<ReplyRecord>(db, "replies", replies)) found.set(reply.id, { reply });
  return found;
}

function deleted(id: string): A2AError {
  // A short retention has deleted the outcome. Accepting the message again would repeat its work.
  const message =
    "This message was taken before, and its result has since been deleted. To start anew, give it another messageId.";
  return new A2AError("TASK_NOT_FOUND", message, { metadata: { taskId: id } });
}
