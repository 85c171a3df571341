import { randomBytes } from "node:crypto";
import pg from "pg";
import { findPostgres, startPostgres } from "../../scripts/postgres.mjs";

/** This server is never crashed, and is thrown away after some minutes. */
const SETTINGS = { fsync: "off", full_page_writes: "off", jit: "off", max_connections: 500 };

export default async function setup({ provide }) {
  const hasPostgres = Boolean(process.env.TEST_DATABASE_URL || findPostgres());
  provide("hasPostgres", hasPostgres);
  // The tests are still collected as they would run, so that each is counted as skipped. None connects.
  if (!hasPostgres) return provide("databaseUrl", "postgres://127.0.0.1:0/none");
  const own = process.env.TEST_DATABASE_URL ? undefined : await startPostgres(SETTINGS);
  const url = own?.url ?? process.env.TEST_DATABASE_URL;
  const prefix = `test_${randomBytes(4).toString("hex")}_`;
  provide("databaseUrl", url);
  provide("schemaPrefix", prefix);
  return () => (own ? own.remove() : dropSchemas(url, prefix));
}

async function dropSchemas(url, prefix) {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, $1)", [prefix]);
  for (const { nspname } of rows) await client.query(`DROP SCHEMA ${nspname} CASCADE`);
  await client.end();
}
