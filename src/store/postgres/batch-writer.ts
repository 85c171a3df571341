import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import type { BulkStatement, Stalled } from "../../engine/storage.ts";
import { unavailable } from "../../protocol/errors.ts";
import type { Database } from "../database.ts";
import type { RowWrites } from "../row-writes.ts";
import { FORMAT } from "../schema.ts";
import type { Connections } from "./connections.ts";
import { queriesOf } from "./statements.ts";

const RETRY_MS = 200;
const KEPT_NOTHING = "The server cannot write to its database at the moment, and kept nothing of this request.";
const CONFLICT = "40001";
const DEADLOCK = "40P01";
/** A batch with a stale version may fail on a duplicate key before its version is checked. */
const DUPLICATE_KEY = "23505";

/** Each commit records its number. One that arrives after it was given up finds a higher number, and fails. */
const RECORD_COMMIT: BulkStatement = {
  columns: "process uuid, number bigint",
  sql: `INSERT INTO commits (process, number, format) SELECT given.*, ${FORMAT} FROM given
    ON CONFLICT (process) DO UPDATE SET number = excluded.number, at = now() WHERE commits.number < excluded.number`,
  checked: true,
};

/** Writes the batches of this process, one at a time, on a connection of their own. */
export class BatchWriter {
  readonly #db: Connections;
  readonly #process = randomUUID();
  #number = 0;
  /** The connection, while `lock` has a transaction open on it. */
  #locked: pg.PoolClient | undefined;
  closing = false;

  constructor(db: Connections) {
    this.#db = db;
  }

  /** Every replica takes its locks in the same order, which avoids deadlocks. */
  async lock(taskIds: readonly string[], ownerKeys: readonly string[]): ReturnType<Database["lock"]> {
    const list = (values: readonly string[]): string =>
      `ARRAY[${values.map((value) => pg.escapeLiteral(value))}]::text[]`;
    const client = await this.#connect();
    this.#locked = client;
    const query = (text: string, values?: unknown[]): Promise<pg.QueryResult> =>
      client.query(text, values).catch((cause: unknown) => {
        this.#locked = undefined;
        client.release(true);
        throw this.#db.failure(cause, KEPT_NOTHING);
      });
    const owners = `SELECT hashtextextended('${this.#db.address.schema} ' || key, 0) AS lock FROM unnest(${list(ownerKeys)}) key ORDER BY 1`;
    const results =
      await query(`BEGIN; ${ownerKeys.length > 0 ? `SELECT pg_advisory_xact_lock(lock) FROM (${owners}) locks;` : ""}
      SELECT id, version FROM tasks WHERE id = ANY (${list(taskIds)}) ORDER BY id FOR UPDATE`);
    const found: { id: string; version: number }[] = (results as unknown as pg.QueryResult[]).at(-1)?.rows ?? [];
    return {
      all: async ({ text, values }) => (await query(text, values)).rows,
      versions: new Map(found.map(({ id, version }) => [id, version])),
    };
  }

  /** A batch that has taken no locks and has one phase is one statement, and so one round trip. */
  async commit(rows: RowWrites, stalled?: Stalled): Promise<boolean> {
    const locked = this.#locked;
    this.#locked = undefined;
    if (rows.isEmpty && !locked) return true;
    if (!rows.isEmpty) rows.add(RECORD_COMMIT, [this.#process, ++this.#number]);
    const queries: (pg.QueryConfig | string)[] = queriesOf(rows);
    if (!locked && queries.length > 1) queries.unshift("BEGIN");
    const inTransaction = locked !== undefined || queries.length > 1;
    if (inTransaction) queries.push("COMMIT");
    const client = locked ?? (await this.#connect());
    let sent = 0;
    try {
      for (const query of queries) {
        sent++;
        await client.query(query);
      }
      client.release();
      return true;
    } catch (cause) {
      const { code } = cause as pg.DatabaseError;
      if (code === CONFLICT || code === DEADLOCK || (code === DUPLICATE_KEY && !locked)) {
        const rolledBack = inTransaction ? client.query("ROLLBACK") : Promise.resolve();
        await rolledBack.then(
          () => client.release(),
          () => client.release(true),
        );
        return false;
      }
      client.release(true);
      if (!rows.isEmpty && sent === queries.length && (await this.#wasCommitted(stalled))) return true;
      throw this.#db.failure(cause, KEPT_NOTHING);
    }
  }

  async close(): Promise<void> {
    if (this.#number > 0)
      await this.#db.pool.query("DELETE FROM commits WHERE process = $1", [this.#process]).catch(() => {});
  }

  async #connect(): Promise<pg.PoolClient> {
    await this.#db.opened;
    return this.#db.writer.connect().catch((cause: unknown) => {
      throw this.#db.failure(cause, KEPT_NOTHING);
    });
  }

  /** Finds out whether a commit with a lost response took place. A guess could store a step twice, or lose one. */
  async #wasCommitted(stalled: Stalled | undefined): Promise<boolean> {
    const [uncertain, next] = [this.#number, ++this.#number];
    // This waits for the row if that commit is still running. If it has not reached the row, it can no longer succeed.
    const text = `INSERT INTO commits (process, number, format) VALUES ($1, $3, ${FORMAT}) ON CONFLICT (process)
      DO UPDATE SET number = CASE WHEN commits.number = $2 THEN commits.number ELSE $3 END RETURNING number`;
    for (;;) {
      try {
        return (await this.#db.writer.query(text, [this.#process, uncertain, next])).rows[0].number === uncertain;
      } catch (cause) {
        const error = this.#db.failure(cause, KEPT_NOTHING);
        stalled?.(error);
        if (this.closing) throw unavailable("The server shut down without learning whether this request was stored.");
        await delay(RETRY_MS);
      }
    }
  }
}
