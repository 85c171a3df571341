import { startPostgres } from "../../scripts/postgres.mjs";

/** This server is never crashed, and is thrown away after some minutes. */
const SETTINGS = { fsync: "off", full_page_writes: "off", autovacuum: "off", jit: "off", max_connections: 500 };

export default async function setup({ provide }) {
  const own = process.env.TEST_DATABASE_URL ? undefined : await startPostgres(SETTINGS);
  provide("databaseUrl", own?.url ?? process.env.TEST_DATABASE_URL);
  return () => own?.remove();
}
