/** One connection to a store file. The writer's thread loads this module too, so it imports only the driver. */

import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { DatabaseSync } from "@photostructure/sqlite";

const MAX_STATEMENTS = 500;

/** The setting for one transaction, and the usual one. */
const MODES = {
  /** Such a commit outlasts the process, but perhaps not a power cut. */
  unsynced: ["PRAGMA synchronous = NORMAL", "PRAGMA synchronous = FULL"],
  /** Overwriting the freed pages would fill the log with them. They are cut off the file instead. */
  deletion: ["PRAGMA secure_delete = FAST", "PRAGMA secure_delete = ON"],
} as const;

export type SqlValue = string | number | null;

export interface Statement {
  sql: string;
  /** With `width`, these are the values of several rows, and the statement runs once for each. */
  values: SqlValue[];
  width?: number;
  /** Each run must change a row, or the transaction is rolled back as a conflict. */
  checked?: boolean;
}

export interface WriteRequest {
  statements: Statement[];
  /** By default they are one synced transaction. */
  mode?: keyof typeof MODES | "no transaction";
}

/** The rows that each statement returned. */
export type WriteResult = unknown[][] | "conflict";

export class Connection {
  readonly #db: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, readOnly = false) {
    this.#db = new DatabaseSync(path, { readOnly });
  }

  /** Call it once the file is known to be a store. */
  configure(cacheKib: number): void {
    // On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore `fullfsync`.
    this.exec(
      "PRAGMA fullfsync = ON; PRAGMA busy_timeout = 1000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
    );
    // Idempotency records are spread over their table's pages. A longer WAL checkpoints each page less often.
    this.exec(`PRAGMA cache_size = -${cacheKib}; PRAGMA wal_autocheckpoint = 4096`);
    // A deleted secret is overwritten.
    this.exec("PRAGMA secure_delete = ON");
  }

  exec(sql: string): void {
    this.#db.exec(sql);
  }

  all<Row>(sql: string, values: SqlValue[] = []): Row[] {
    return this.#prepared(sql).all(...values);
  }

  each<Row>(sql: string): Iterable<Row> {
    return this.#prepared(sql).iterate();
  }

  write({ statements, mode }: WriteRequest): WriteResult {
    if (mode === "no transaction") return this.run(statements);
    if (mode) this.exec(MODES[mode][0]);
    try {
      this.#prepared("BEGIN IMMEDIATE").run();
      const result = this.run(statements);
      if (result !== "conflict") this.#prepared("COMMIT").run();
      return result;
    } finally {
      this.rollBack();
      if (mode) this.exec(MODES[mode][1]);
    }
  }

  /** After some errors, a full disk among them, SQLite has rolled back by itself. */
  rollBack(): void {
    if (this.#db.isTransaction) this.exec("ROLLBACK");
  }

  run(statements: readonly Statement[]): WriteResult {
    const results: unknown[][] = [];
    for (const { sql, values, width, checked } of statements) {
      const statement = this.#prepared(sql);
      results.push(width ? [] : statement.all(...values));
      for (let at = 0; width && at < values.length; at += width) {
        const { changes } = statement.run(...values.slice(at, at + width));
        if (checked && !changes) return "conflict";
      }
    }
    return results;
  }

  close(): void {
    this.#db.close();
  }

  #prepared(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
      statement = this.#db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
