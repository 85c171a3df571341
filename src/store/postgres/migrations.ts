import { setTimeout as delay } from "node:timers/promises";
import type { ClientBase } from "pg";
import { ErrandError } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import { migrateFromFormat1 } from "../migration/migrate.ts";
import type { Table } from "../schema.ts";
import { createTables, FORMAT, ID_HASHES, INDEXES, SHORT_ID, stateIndex, TABLES } from "../schema.ts";
import { BLOBS_TABLE } from "./blobs.ts";
import { writeRows } from "./statements.ts";

const OLDEST_SERVER = 15;
/** How long a migration waits for the connections of replicas that were just stopped or killed. */
const OLD_REPLICAS_WAIT_MS = 15_000;
const OLD_REPLICAS_POLL_MS = 250;

/** A migration fetches old rows until it has this many, or this much text. */
const FETCH_ROWS = 2000;
const FETCH_BYTES = 8 * 1024 * 1024;

/** These tables' rows are updated often. An update is cheap only if the row's page has free space. */
const FILL_FACTORS: Partial<Record<Table, number>> = { tasks: 70, task_rows: 70, rate_windows: 70 };

/** For the operator's search by id. One pass over all tasks, as on SQLite, is too slow here. */
const ID_INDEXES = [
  ...ID_HASHES.map(
    (hash) => `CREATE INDEX tasks_by_${hash} ON tasks (${hash}) WHERE ready_at IS NULL AND ${hash} IS NOT NULL;`,
  ),
  `CREATE INDEX tasks_by_short_id ON tasks (${SHORT_ID}) WHERE ready_at IS NULL;`,
];

/**
 * Every write to a task also writes its format number to `commits`. Each new format must raise the check on that
 * column. This stops an old replica that was disconnected during the migration from changing tasks when it reconnects.
 */
const SCHEMA = `
  ${createTables(
    (type) => (type === "text" ? 'text COLLATE "C"' : type),
    (table) => `WITH (fillfactor = ${FILL_FACTORS[table] ?? 100})`,
  )}
  ${INDEXES}
  ${stateIndex()}
  ${ID_INDEXES.join("\n")}
  ${BLOBS_TABLE}
  CREATE INDEX tasks_by_owner   ON tasks (owner_key, status_at, id);
  CREATE INDEX tasks_unfinished ON tasks (owner_key) WHERE finished_at IS NULL;

  -- The last commit of each process, by which it learns whether a commit that got no answer took place.
  DROP TABLE IF EXISTS commits, request_counts;
  CREATE TABLE commits (
    process uuid PRIMARY KEY,
    number  bigint NOT NULL,
    at      timestamptz NOT NULL DEFAULT now(),
    format  integer NOT NULL DEFAULT 1 CONSTRAINT "This Errand is too old for the store. Stop it and upgrade it" CHECK (format >= ${FORMAT})
  ) WITH (fillfactor = 20);
  CREATE TABLE replicas (id text COLLATE "C" PRIMARY KEY, expires_at timestamptz NOT NULL, agents text NOT NULL,
    since timestamptz NOT NULL DEFAULT now()) WITH (fillfactor = 50);
  CREATE TABLE deploys (agent text, version text, deployed_at timestamptz NOT NULL DEFAULT now(), missing_since timestamptz,
    PRIMARY KEY (agent, version));
  CREATE TABLE leases (id uuid PRIMARY KEY, key text COLLATE "C" NOT NULL, expires_at timestamptz NOT NULL) WITH (fillfactor = 50);
  CREATE INDEX leases_by_key ON leases (key);

  CREATE OR REPLACE FUNCTION fail_unless(unchanged boolean) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    IF NOT unchanged THEN
      RAISE serialization_failure USING MESSAGE = 'A task was changed meanwhile, or a message was sent twice. Errand tries again.';
    END IF;
  END $$;
`;

/** Migrates only when no replica of an earlier format is connected, because that replica would misread the new data. */
export async function migrate(client: ClientBase, schema: string, log: Logger): Promise<void> {
  const deadline = performance.now() + OLD_REPLICAS_WAIT_MS;
  // Wait outside the lock, so that replicas that start together wait in parallel.
  for (; ; await delay(OLD_REPLICAS_POLL_MS)) {
    const old = await tryToMigrate(client, schema, log);
    if (old.length === 0) return;
    if (performance.now() < deadline) continue;
    throw new ErrandError(
      "STORE_IN_USE",
      `The schema ${schema} must be migrated to format ${FORMAT}, and an earlier Errand is still connected to it. ` +
        "Stop every replica of the earlier version, and then start this one. If their machines are gone, end their " +
        `connections with pg_terminate_backend(pid), for the pids ${old.join(", ")}.`,
    );
  }
}

/** Finds replicas by their LISTEN connection, which every version of Errand keeps open. */
export async function connectedReplicas(client: ClientBase, schema: string): Promise<number[]> {
  const sql = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query = $1 ORDER BY pid";
  return (await client.query<{ pid: number }>(sql, [`LISTEN "${schema}"`])).rows.map(({ pid }) => pid);
}

/**
 * Migrates under a lock, so that only one of several starting replicas does it. Resolves to the pids of the connections
 * that prevented it, if any.
 */
async function tryToMigrate(client: ClientBase, schema: string, log: Logger): Promise<number[]> {
  const one = async <Row>(sql: string, ...values: unknown[]): Promise<Row> => (await client.query(sql, values)).rows[0];
  const refuse = (code: string, message: string): never => {
    throw new ErrandError(code, message);
  };
  const { version, encoding } = await one<{ version: number; encoding: string }>(
    "SELECT current_setting('server_version_num')::integer / 10000 AS version, current_setting('server_encoding') AS encoding",
  );
  if (version < OLDEST_SERVER)
    refuse("STORE_UNREADABLE", `The server is PostgreSQL ${version}. Errand needs ${OLDEST_SERVER} or later.`);
  if (encoding !== "UTF8")
    refuse("STORE_UNREADABLE", `The database is in ${encoding}. Use one that was made with ENCODING 'UTF8'.`);

  await client.query("BEGIN");
  await client.query("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [`errand migration ${schema}`]);
  const { exists, ours, tables } = await one<{ exists: boolean; ours: boolean; tables: number }>(
    `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), count(*) AS tables, coalesce(bool_or(tablename = 'errand_format'), false) AS ours
     FROM pg_tables WHERE schemaname = $1`,
    schema,
  );
  if (!ours && tables > 0)
    refuse(
      "STORE_UNREADABLE",
      `The schema ${schema} has another program's tables. Name another with ?schema= in the store's URL.`,
    );
  // IF NOT EXISTS would need the CREATE privilege even for an existing schema.
  if (!exists) await client.query(`CREATE SCHEMA "${schema}"`);
  if (!ours) await client.query("CREATE TABLE errand_format AS SELECT 0 AS format");
  const { format } = await one<{ format: number }>("SELECT format FROM errand_format");
  if (format > FORMAT) {
    refuse(
      "STORE_TOO_NEW",
      `The schema ${schema} has format ${format}, and this Errand reads up to format ${FORMAT}. Upgrade Errand.`,
    );
  }
  const old = format > 0 && format < FORMAT ? await connectedReplicas(client, schema) : [];
  if (old.length > 0) {
    await client.query("ROLLBACK");
    return old;
  }
  if (format === 0) await client.query(SCHEMA);
  if (format === 1) await migrateTables(client, schema, log);
  if (format < FORMAT) await client.query("UPDATE errand_format SET format = $1", [FORMAT]);
  await client.query("COMMIT");
  return [];
}

async function migrateTables(client: ClientBase, schema: string, log: Logger): Promise<void> {
  const ofTask = (table: string, position: string): string =>
    `SELECT task_id AS task, ${position} AS position, body FROM old_${table} ORDER BY task_id, ${position}`;
  await migrateFromFormat1(log, {
    schema: SCHEMA,
    source: {
      events: ofTask("events", "seq"),
      journal: ofTask("journal", "position"),
      trail: ofTask("trail", "version"),
      webhookKey: "webhook_key",
    },
    exec: async (text) => void (await client.query(text)),
    all: async ({ text, values }) => (await client.query(text, values)).rows,
    scan: (select) => scan(client, select),
    write: (rows) => writeRows(client, rows),
  });
  // No replica takes jobs from these queues any more. The first sweep adds new ones.
  const jobs = `"${schema}_jobs".job`;
  const { rows } = await client.query("SELECT to_regclass($1) AS found", [jobs]);
  if (rows[0].found) await client.query(`DELETE FROM ${jobs} WHERE queue IN ('runs', 'timers')`);
  // Otherwise the planner treats the new tables as empty until autovacuum runs.
  await client.query(`ANALYZE ${Object.keys(TABLES)}`);
}

/** A second cursor reads only the row sizes in advance, so that each fetch of rows stays within a memory limit. */
async function* scan<Row>(client: ClientBase, select: string): AsyncGenerator<Row> {
  await client.query(
    `DECLARE sizes CURSOR FOR SELECT octet_length(body) AS size FROM (${select}) old; DECLARE bodies CURSOR FOR ${select}`,
  );
  for (;;) {
    const { rows: sizes } = await client.query<{ size: number }>(`FETCH ${FETCH_ROWS} FROM sizes`);
    if (sizes.length === 0) break;
    let [count, bytes] = [0, 0];
    for (const [index, { size }] of sizes.entries()) {
      [count, bytes] = [count + 1, bytes + size];
      if (bytes < FETCH_BYTES && index < sizes.length - 1) continue;
      yield* (await client.query(`FETCH ${count} FROM bodies`)).rows;
      [count, bytes] = [0, 0];
    }
  }
  await client.query("CLOSE sizes; CLOSE bodies");
}
