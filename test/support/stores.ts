/** The tests that vitest.config.ts lists run twice, and get a store of the one kind and then of the other from here. */
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { inject } from "vitest";
import { PostgresDatabase } from "../../src/store/postgres/postgres-database.ts";
import { SqliteDatabase } from "../../src/store/sqlite/sqlite-database.ts";
import { Store } from "../../src/store/store.ts";
import { onTestFinished } from "./current-test.ts";
import { tempDir } from "./process.ts";

const DATABASE = inject("databaseUrl");
export const ON_POSTGRES = DATABASE !== undefined;

/** Of a schema that is not there yet. Its connections carry its name. */
export function newSchemaUrl() {
  const url = new URL(DATABASE);
  const schema = `${inject("schemaPrefix")}${randomBytes(6).toString("hex")}`;
  url.searchParams.set("application_name", schema);
  url.searchParams.set("schema", schema);
  return url.href;
}

/** Schemas are used again: each new one costs two migrations, and makes the catalog slower for every later connection. */
const spare = [];
const used = [];

function emptySchemaUrl() {
  const url = spare.pop() ?? newSchemaUrl();
  onTestFinished(() => {
    used.push(url);
    return Promise.all(used.splice(0).map(recycle));
  });
  return url;
}

async function recycle(url) {
  // A connection that is still there might write yet, so that schema waits for the end of the next test.
  const sessions = await query(url, "SELECT FROM pg_stat_activity WHERE application_name = $1", schemaOf(url));
  if (sessions.length > 0) return used.push(url);
  const tables = (await tablesIn(url, "", "_jobs")).filter((table) => !/\.(errand_format|migration)$/.test(table));
  await query(url, tables.map((table) => `DELETE FROM ${table}`).join(";"));
  spare.push(url);
}

/** For the `store` option. One that `lasts` can be opened again. */
export function newLocation({ lasts = false } = {}) {
  if (ON_POSTGRES) return emptySchemaUrl();
  return lasts ? join(tempDir(), "errand.db") : ":memory:";
}

export function newStore(log) {
  return ON_POSTGRES
    ? new Store(new PostgresDatabase(emptySchemaUrl(), log))
    : new Store(new SqliteDatabase(":memory:", log));
}

export const rowsIn = async (location, sql) => (ON_POSTGRES ? query(location, sql) : readFile(location, sql));

/** The task records at a location that lasts, which a server may have open. */
export async function recordsIn(location) {
  const children =
    "SELECT string_agg(body, ',' ORDER BY number) FROM task_rows WHERE task_id = id AND kind = 'children'";
  const sql = `SELECT record, (${children}) AS children FROM tasks ORDER BY id`;
  const rows = await rowsIn(location, sql);
  return rows.map(({ record, children }) => ({
    ...JSON.parse(record),
    children: JSON.parse(`[${children ?? ""}]`).map(([, { row }]) => row),
  }));
}

/** All that is stored there, as text: the bytes of SQLite's files, or the rows of every table and queue. */
export async function everythingIn(location) {
  if (!ON_POSTGRES) {
    const dir = dirname(location);
    return readdirSync(dir)
      .map((name) => readFileSync(join(dir, name), "latin1"))
      .join();
  }
  const tables = await tablesIn(location, "", "_jobs");
  const rows = await query(
    location,
    tables.map((table) => `SELECT to_json(whole) FROM ${table} whole`).join(" UNION ALL "),
  );
  return rows
    .flatMap(({ to_json }) =>
      Object.values(to_json).map((value) => (typeof value === "string" ? value : JSON.stringify(value))),
    )
    .join();
}

/** Of the URL's schema with each of these endings. */
export async function tablesIn(url, ...endings) {
  const sql = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname = ANY ($1)";
  const rows = await query(
    url,
    sql,
    endings.map((ending) => schemaOf(url) + ending),
  );
  return rows.map(({ schemaname, tablename }) => `${schemaname}.${tablename}`);
}

export const schemaOf = (url) => new URL(url).searchParams.get("schema") ?? "errand";

// Tests poll with `query`, and a connection costs the server far more than a query does.
const pool = ON_POSTGRES ? new pg.Pool({ connectionString: DATABASE, allowExitOnIdle: true }) : undefined;

/** In the schema that the URL names. */
export async function query(url, sql, ...values) {
  const client = await pool.connect();
  try {
    await client.query(`SET search_path = ${schemaOf(url)}`);
    return (await client.query(sql, values)).rows;
  } finally {
    client.release();
  }
}

function readFile(path, sql) {
  const db = new DatabaseSync(path, { readOnly: true });
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}
