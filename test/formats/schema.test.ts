/** The frozen stores have every kind of row, and the schema does not change without a new format number. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT } from "../../src/store/schema.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation, ON_POSTGRES, rowsIn, schemaOf } from "../support/stores.ts";
import { copyOf, copyOfFeatures, FORMATS } from "./copies.ts";
import { BYSTANDER } from "./read-all.mjs";

const isFrozen = FORMATS.includes(String(FORMAT));

const TABLES = ON_POSTGRES
  ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema"
  : "SELECT name FROM sqlite_schema WHERE type = 'table'";

const DEFINITIONS = ON_POSTGRES
  ? `SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable, collation_name, column_default) AS sql
      FROM information_schema.columns WHERE table_schema = current_schema
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema
    UNION ALL SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
      WHERE connamespace = current_schema::regnamespace AND contype = 'c'
    UNION ALL SELECT proname || ' ' || prosrc FROM pg_proc WHERE pronamespace = current_schema::regnamespace`
  : "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL";

async function definitionsIn(store) {
  // PostgreSQL numbers the name of a primary key if a migration has found that name taken.
  const withoutNames = (sql) => sql.replaceAll(`${schemaOf(store)}.`, "").replace(/_pkey\d/, "_pkey");
  const plain = (sql) => (ON_POSTGRES ? withoutNames(sql) : sql).replace(/\s+/g, " ");
  return (await rowsIn(store, DEFINITIONS)).map(({ sql }) => plain(sql)).sort();
}

async function servedOnce(store) {
  await (await serveForTest(BYSTANDER, { store, retention: "36500d" })).close();
  return store;
}

test("a new store has the schema of its frozen format, and so has a migrated one", async () => {
  const fresh = await definitionsIn(await servedOnce(newLocation({ lasts: true })));
  expect(fresh).toContainEqual(expect.stringContaining("tasks_by_context"));
  const migrated = await servedOnce(await copyOf(join(import.meta.dirname, "1")));
  expect(await definitionsIn(migrated)).toEqual(fresh);
  if (!isFrozen) return;
  const advice = "The schema has changed. Raise FORMAT, and add a migration";
  expect(fresh, advice).toEqual(await definitionsIn((await copyOfFeatures(FORMAT)).store));
});

test.runIf(isFrozen)("the frozen store has rows in every table, and every kind of wait and journal entry", async () => {
  const { store, ids } = await copyOfFeatures(FORMAT);
  const tables = (await rowsIn(store, TABLES)).map(({ name }) => name);
  expect(tables).toContain("tasks");
  const empty = tables.map((name) => `SELECT '${name}' AS name WHERE NOT EXISTS (SELECT 1 FROM ${name})`);
  expect(await rowsIn(store, empty.join(" UNION ALL "))).toEqual([]);

  const bodiesIn = async (rest) =>
    (await rowsIn(store, `SELECT body FROM ${rest}`)).map(({ body }) => JSON.parse(body));
  const distinct = (values) => [...new Set(values)].sort().join(" ");
  const waits = (await bodiesIn("task_rows WHERE kind = 'waits'")).map(([, { row }]) => row);
  expect(distinct(waits.map(({ kind }) => kind))).toBe("approve ask auth child event slot timer");
  const journal = await bodiesIn("journal");
  expect(distinct(journal.map(({ key }) => key.split(":")[0]))).toBe(
    "answer approve artifact ask auth calls conversation delegate eventUrl file memory messages patched resumed " +
      "retried sleep start step turn waitFor",
  );
  expect(distinct(journal.flatMap(Object.keys))).toBe("at call dropped error key stashed value");

  // The stream was killed with chunks that were not compacted: SQLite has them in `chunks`, and PostgreSQL in small rows.
  const last = `SELECT body FROM events WHERE task_id = '${ids.streaming}' ORDER BY seq DESC LIMIT 1`;
  const [{ body }] = await rowsIn(store, last);
  expect([body.includes("Once "), body.includes('"a "')]).toEqual(ON_POSTGRES ? [false, true] : [true, false]);
});
