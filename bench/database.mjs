import pg from "pg";
import { startPostgres } from "../scripts/postgres.mjs";
import { cpuMsWithChildren } from "./processes.mjs";

/** Runs a new PostgreSQL server with its default settings for as long as `use` takes. Throws if it is not installed. */
export async function withPostgres(use) {
  const { url, remove } = await startPostgres();
  try {
    const client = new pg.Client(url);
    await client.connect();
    const query = "SELECT current_setting('server_version') AS version, pg_read_file('postmaster.pid') AS file";
    const [{ version, file }] = (await client.query(query).finally(() => client.end())).rows;
    const pid = Number.parseInt(file, 10);
    return await use({ url, version: version.split(" ")[0], cpuMs: () => cpuMsWithChildren(pid) });
  } finally {
    await remove();
  }
}
