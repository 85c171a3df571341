/**
 * A store that outlives a crash. A server in this process can only be shut down, so `crash` takes a copy first, and the
 * next server gets that: it has what was committed, and nothing that the shutdown wrote.
 */
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { PostgresDatabase } from "../../src/store/postgres/postgres-database.ts";
import { SqliteDatabase } from "../../src/store/sqlite/sqlite-database.ts";
import { Store } from "../../src/store/store.ts";
import { tempDir } from "../support/process.ts";
import { newSchemaUrl, ON_POSTGRES, query, tablesIn } from "../support/stores.ts";

export const newDisk = ON_POSTGRES ? schema : files;

function files() {
  const dir = tempDir();
  let crashes = 0;
  let store;
  const path = (number) => join(dir, `${number}.db`);
  return {
    open(log) {
      store = new Store(new SqliteDatabase(path(crashes), log));
      return store;
    },
    async crash(shutDown) {
      for (const suffix of ["", "-wal"]) copyFileSync(path(crashes) + suffix, path(crashes + 1) + suffix);
      crashes++;
      await shutDown();
    },
    /** Takes about as long as one step of a write. */
    turn: () => store.db.transaction().then(nextTurn),
  };
}

function schema() {
  const url = newSchemaUrl();
  return {
    open: (log) => new Store(new PostgresDatabase(url, log)),
    async crash(shutDown) {
      const tables = await tablesIn(url, "");
      // One statement sees one moment.
      const [copy] = await query(
        url,
        `SELECT ${tables.map((table) => `(SELECT json_agg(whole)::text FROM ${table} whole) AS "${table}"`)}`,
      );
      await shutDown();
      await query(url, tables.map((table) => `DELETE FROM ${table}`).join(";"));
      for (const [table, rows] of Object.entries(copy))
        if (rows)
          await query(url, `INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`, rows);
    },
    turn: () => query(url, "SELECT"),
  };
}
