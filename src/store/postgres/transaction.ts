import pg from "pg";
import type { ReplyRecord, TaskRecord } from "../records.ts";
import { type Change, type Outcome, outcomeGone, type Receipt } from "../store.ts";
import { searchable } from "./keys.ts";
import { Rows } from "./rows.ts";

/** What a write must have to itself until the commit. */
export interface Needs {
  taskId?: string;
  receipt?: Receipt;
  /** An owner's key, for a count of its tasks. */
  owner?: string;
}

/** The writes of one batch. Each sees those before it, though nothing is sent to the database until the end. */
export class Transaction {
  readonly rows = new Rows();
  readonly changes: Change[] = [];
  readonly #client: pg.ClientBase;
  readonly #records = new Map<string, string>();
  readonly #replies = new Map<string, ReplyRecord>();
  readonly #receipts = new Map<string, { outcomeId: string; expiresAt: number }>();
  readonly #unfinished = new Map<string, number>();

  constructor(client: pg.ClientBase) {
    this.#client = client;
  }

  /** Every replica takes its locks in one order, so none waits in a ring. It is one query, to save round trips. */
  async begin(schema: string, needs: readonly Needs[]): Promise<void> {
    const list = (values: (string | undefined)[]): string =>
      `ARRAY[${[...new Set(values)].flatMap((value) => (value === undefined ? [] : pg.escapeLiteral(searchable(value))))}]::text[]`;
    const keys = needs.map(({ receipt }) => receipt?.key);
    const results = await this.#client.query(`
      BEGIN ISOLATION LEVEL READ COMMITTED;
      SELECT pg_advisory_xact_lock(lock) FROM (
        SELECT hashtextextended('${schema} ' || key, 0) AS lock FROM unnest(${list([...keys, ...needs.map(({ owner }) => owner)])}) key ORDER BY 1
      ) locks;
      SELECT id, record FROM tasks WHERE id = ANY (${list(needs.map(({ taskId }) => taskId))}) ORDER BY id FOR UPDATE;
      SELECT key, outcome_id AS "outcomeId", expires_at AS "expiresAt" FROM receipts WHERE key = ANY (${list(keys)})`);
    const [, , tasks, receipts] = results as unknown as pg.QueryResult[];
    for (const { id, record } of tasks?.rows ?? []) this.#records.set(id, record);
    for (const { key, ...held } of receipts?.rows ?? []) this.#receipts.set(key, held);
  }

  /** A copy of its own. */
  task(id: string): TaskRecord | undefined {
    const record = this.#records.get(id);
    return record === undefined ? undefined : JSON.parse(record);
  }

  /** If the receipt is held, the function that gives its outcome. */
  async earlier({ key, now }: Receipt): Promise<(() => Outcome) | undefined> {
    const { outcomeId: id, expiresAt = now } = this.#receipts.get(key) ?? {};
    if (id === undefined || expiresAt <= now) return undefined;
    const [task, reply] = [this.task(id), this.#replies.get(id)];
    const outcome =
      (task && { task }) ??
      (reply && { reply }) ??
      JSON.parse((await this.#client.query(OUTCOME, [id])).rows[0]?.json ?? "null");
    return () => {
      if (!outcome) throw outcomeGone(id);
      return outcome;
    };
  }

  /** Counts one more for the owner, unless it has `most` already. */
  async reserve(owner: string, most: number): Promise<boolean> {
    const sql =
      "SELECT count(*) FROM (SELECT FROM tasks WHERE owner_key = $1 AND finished_at IS NULL LIMIT $2) some_tasks";
    const count: number = this.#unfinished.get(owner) ?? (await this.#client.query(sql, [owner, most])).rows[0].count;
    this.#unfinished.set(owner, Math.min(count + 1, most));
    return count < most;
  }

  change(change: Change, receipt: Receipt | undefined): () => Outcome {
    const { task } = change;
    const record = JSON.stringify(task);
    this.#records.set(task.id, record);
    this.rows.change(change, record);
    this.changes.push(change);
    this.#keep(receipt, task.id);
    return () => ({ task });
  }

  reply(reply: ReplyRecord, receipt: Receipt | undefined): () => Outcome {
    this.#replies.set(reply.id, reply);
    this.rows.reply(reply);
    this.#keep(receipt, reply.id);
    return () => ({ reply });
  }

  #keep(receipt: Receipt | undefined, outcomeId: string): void {
    if (!receipt) return;
    this.#receipts.set(receipt.key, { outcomeId, expiresAt: receipt.expiresAt });
    this.rows.receipt(receipt, outcomeId);
  }
}

/** The task or the reply with the id `$1`. */
export const OUTCOME = `
  SELECT '{"task":' || record || '}' AS json FROM tasks WHERE id = $1
  UNION ALL SELECT '{"reply":' || record || '}' FROM replies WHERE id = $1`;
