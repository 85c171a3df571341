/** The tests that vitest.config.ts lists run twice, and get a store of the one kind and then of the other from here. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import pg from "pg";
import { afterAll, inject } from "vitest";
import { PostgresStore } from "../../src/store/postgres/postgres-store.ts";
import { SqliteStore } from "../../src/store/sqlite/sqlite-store.ts";
import { tempDir } from "./process.ts";

const DATABASE = inject("databaseUrl");
export const ON_POSTGRES = DATABASE !== undefined;

const schemas = [];
afterAll(async () => {
  // A server of the tests' own is thrown away whole.
  for (const schema of process.env.TEST_DATABASE_URL ? schemas : []) {
    await query(DATABASE, `DROP SCHEMA IF EXISTS ${schema}, ${schema}_jobs CASCADE`);
  }
});

export function newSchemaUrl() {
  const url = new URL(DATABASE);
  schemas.push(`test_${randomBytes(6).toString("hex")}`);
  url.searchParams.set("schema", schemas.at(-1));
  return url.href;
}

/** For the `store` option. One that `lasts` can be opened again. */
export function newLocation({ lasts = false } = {}) {
  if (ON_POSTGRES) return newSchemaUrl();
  return lasts ? join(tempDir(), "errand.db") : ":memory:";
}

export function newStore(log) {
  return ON_POSTGRES ? new PostgresStore(newSchemaUrl(), log) : new SqliteStore(":memory:", log);
}

/** In the schema that the URL names. */
export async function query(url, sql, ...values) {
  const client = new pg.Client({
    connectionString: url,
    options: `-c search_path=${new URL(url).searchParams.get("schema") ?? "errand"}`,
  });
  await client.connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}
