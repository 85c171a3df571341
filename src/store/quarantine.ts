/** Tasks that have a row which cannot be read. They are set aside unchanged, so that they stop no other work. */
import sql, { raw, type Sql } from "sql-template-tag";
import { DamagedTask } from "../engine/storage.ts";
import type { Logger } from "../telemetry/log.ts";
import type { Table } from "./schema.ts";

interface Damage {
  taskId: string;
  /** The table that has the row. */
  table: Table;
  foundAt: number;
}

interface Source {
  all<Row>(query: Sql): Promise<Row[]>;
  transaction(statement: Sql): Promise<unknown>;
}

/** A condition for the queries that find work. `column` holds a task's id. */
export function isNotDamaged(column: string): Sql {
  return raw(`NOT EXISTS (SELECT 1 FROM damaged WHERE damaged.task_id = ${column})`);
}

export class Quarantine {
  readonly #db: Source;
  readonly #log: Logger;
  readonly #reported = new Set<string>();

  constructor(db: Source, log: Logger) {
    this.#db = db;
    this.#log = log;
  }

  /** Calls `decode`. If that throws, this sets the task aside and throws `DamagedTask`. */
  decode<Value>(taskId: string, table: Table, decode: () => Value): Value {
    try {
      return decode();
    } catch {
      // The error is dropped, because a JSON parser's message quotes the content.
      throw this.setAside(taskId, table);
    }
  }

  /** Returns the error to throw. */
  setAside(taskId: string, table: Table): DamagedTask {
    this.#report(taskId, table);
    return new DamagedTask(taskId);
  }

  list(limit = Number.MAX_SAFE_INTEGER): Promise<Damage[]> {
    return this.#db.all(
      sql`SELECT task_id AS "taskId", part AS "table", found_at AS "foundAt" FROM damaged ORDER BY task_id LIMIT ${limit}`,
    );
  }

  /** Lets the task be read and run again. */
  async release(taskId: string): Promise<void> {
    await this.#db.transaction(sql`DELETE FROM damaged WHERE task_id = ${taskId}`);
    this.#reported.delete(taskId);
  }

  #report(taskId: string, table: Table): void {
    if (this.#reported.has(taskId)) return;
    this.#reported.add(taskId);
    this.#log.error({ taskId, table }, "A stored row is damaged, so its task is set aside. Run: errand store check");
    this.#db
      .transaction(sql`INSERT INTO damaged VALUES (${taskId}, ${table}, ${Date.now()}) ON CONFLICT DO NOTHING`)
      // The next read reports it again.
      .catch(() => this.#reported.delete(taskId));
  }
}
