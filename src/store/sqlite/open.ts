/** Opening a store file: its lock, its format, and its tables. */

import { closeSync, mkdirSync, openSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { DatabaseSync } from "@photostructure/sqlite";
import { ErrandError } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import { migrateFromFormat1 } from "../migration/migrate.ts";
import type { Table } from "../schema.ts";
import { createTables, FORMAT, ID_HASHES, INDEXES, stateIndex } from "../schema.ts";
import type { Connection } from "./connection.ts";
import { statementOf, statementsOf } from "./statements.ts";

export const APPLICATION_ID = 0x45524e44; // "ERND"
const SQLITE_BUSY = 5;

const TYPES: Record<string, string> = { text: "TEXT", integer: "INTEGER", bigint: "INTEGER", float8: "REAL" };
/** Their rows are small, so each is stored in the index of its key. */
const CLUSTERED: readonly Table[] = ["audit_log", "idempotency", "outbox", "costs", "rate_windows"];

const count = (
  row: string,
  change: number,
): string => `INSERT INTO task_counts VALUES (${row}.owner_key, ${row}.state, ${row}.skill_key, ${change})
  ON CONFLICT DO UPDATE SET count = count + ${change};`;

const SCHEMA = `
  ${createTables(
    (type) => TYPES[type] ?? type,
    (table) => (CLUSTERED.includes(table) ? "STRICT, WITHOUT ROWID" : "STRICT"),
  )}
  ${INDEXES}
  -- A search by id passes over this index. An index for each hash would add random writes to every commit.
  ${stateIndex(ID_HASHES)}
  CREATE INDEX tasks_by_owner ON tasks (owner_key, state, status_at, id, skill_key);
  CREATE TABLE chunks (batch INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

  -- For the totalSize of ListTasks, which would otherwise take longer with every task.
  CREATE TABLE task_counts (
    owner_key TEXT, state TEXT, skill_key TEXT, count INTEGER NOT NULL, PRIMARY KEY (owner_key, state, skill_key)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER count_insert AFTER INSERT ON tasks BEGIN ${count("new", 1)} END;
  CREATE TRIGGER count_update AFTER UPDATE OF state ON tasks WHEN old.state <> new.state BEGIN ${count("old", -1)} ${count("new", 1)} END;
  CREATE TRIGGER count_delete AFTER DELETE ON tasks BEGIN
    ${count("old", -1)} DELETE FROM task_counts WHERE owner_key = old.owner_key AND count = 0;
  END;

  PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT};
`;

/** Refuses a file that is not a store, or is one of a newer format. A new file has format 0. */
export function readFormat(connection: Connection, path: string): number {
  const [{ format = 0, application = 0, objects = 0 } = {}] = connection.all<Record<string, number>>(
    `SELECT user_version AS format, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS objects
     FROM pragma_user_version, pragma_application_id`,
  );
  if (application !== APPLICATION_ID && (application !== 0 || objects > 0 || format > 0)) {
    throw new ErrandError("STORE_UNREADABLE", `${path} is another program's database. Name another file with --store.`);
  }
  if (format > FORMAT) {
    const message = `The store ${path} has format ${format}, and this Errand reads up to format ${FORMAT}. Upgrade Errand.`;
    throw new ErrandError("STORE_TOO_NEW", message);
  }
  return format;
}

export function createSchema(connection: Connection): void {
  connection.exec(`BEGIN IMMEDIATE; ${SCHEMA} COMMIT`);
}

/** It is one transaction, so a kill or a full disk leaves the store as it was. */
export async function migrateFile(connection: Connection, path: string, log: Logger): Promise<void> {
  const ofTask = (table: string): string => `SELECT id AS task, place & 0xFFFFFFFF AS position, body FROM old_${table}
    CROSS JOIN old_tasks ON number = place >> 32 ORDER BY place`;
  try {
    // The scrub that follows writes the file anew, which also gives back the space of the old tables.
    connection.exec(`PRAGMA secure_delete = OFF; BEGIN IMMEDIATE; ${MARK_FOR_SCRUB}`);
    await migrateFromFormat1(log, {
      schema: SCHEMA,
      source: {
        events: ofTask("events"),
        journal: ofTask("journal"),
        trail: ofTask("trail"),
        webhookKey: "webhook_id",
      },
      exec: async (text) => connection.exec(text),
      all: async (query) => connection.all(query.sql, statementOf(query).values),
      scan: (select) => connection.each(select),
      write: async (rows) => void connection.run(statementsOf(rows)),
    });
    connection.exec("COMMIT");
  } catch (cause) {
    connection.rollBack();
    if (cause instanceof ErrandError) throw cause;
    const fix = "It is unchanged. The migration needs free space of twice its size.";
    throw new ErrandError("STORE_UNREADABLE", `Cannot migrate the store ${path}: ${(cause as Error).message}. ${fix}`, {
      cause,
    });
  }
}

/** This empty table exists until the scrub, so that a crash cannot skip the scrub. */
export const MARK_FOR_SCRUB = "CREATE TABLE IF NOT EXISTS scrub_due (unused)";

/**
 * Takes a lock that the system frees when the process dies. It is on a file of its own, so that other programs can still
 * read the store. It has no prepared statements, because those keep a connection open after `close()`.
 */
export function lockFile(path: string): DatabaseSyncInstance {
  mkdirSync(dirname(path), { recursive: true });
  createPrivateFile(path);
  const connection = new DatabaseSync(`${realpathSync(path)}.lock`);
  try {
    connection.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return connection;
  } catch (cause) {
    connection.close();
    if ((cause as { errcode?: number }).errcode !== SQLITE_BUSY) throw cause;
    throw new ErrandError(
      "STORE_IN_USE",
      `The store ${path} is in use by another Errand server. Stop that one, or give this one its own file with --store.`,
    );
  }
}

/** Never opens a file that exists: closing any descriptor of it would drop this process's SQLite locks on it. */
function createPrivateFile(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
