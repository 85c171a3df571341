// The official SDK's SQL store, on the SQLite build that Errand uses and as durable: WAL, with every commit synced.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseTaskStore } from "@a2a-js/sdk/server/database";
import { DatabaseSync } from "@photostructure/sqlite";
import { Kysely, SqliteDialect } from "kysely";

const MIGRATOR = join(import.meta.dirname, "../node_modules/@a2a-js/sdk/dist/cli/a2a_db.js");

export function sqliteTaskStore(path) {
  const connection = new DatabaseSync(path);
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  connection.exec(execFileSync(process.execPath, [MIGRATOR, "upgrade", "--sql", "--dialect", "sqlite"]).toString());

  // Kysely expects better-sqlite3. It prepares every query anew, and the peer is spared that here.
  const statements = new Map();
  const prepare = (sql) => {
    const statement = connection.prepare(sql);
    return {
      reader: /^select/i.test(sql),
      all: (values) => statement.all(...values),
      run: (values) => statement.run(...values),
    };
  };
  const database = { prepare: (sql) => statements.get(sql) ?? statements.set(sql, prepare(sql)).get(sql) };
  return new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));
}
