/** PostgreSQL as administrators run it. */
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newSchemaUrl, query, schemaOf, tablesIn } from "../support/stores.ts";
import { agentOf } from "../trust/support.ts";

const agent = agentOf((task) => task.sleep("nap", 1200).then(() => "done"));
const stateOfSend = async ({ url }) => (await rpc(url).send("go")).status.state;

/** A user who owns the two schemas, and may create no other. */
async function ownerOfSchemas(url) {
  const schema = schemaOf(url);
  await query(
    url,
    `CREATE ROLE ${schema} LOGIN PASSWORD 'secret'; CREATE SCHEMA AUTHORIZATION ${schema};
    CREATE SCHEMA ${schema}_jobs AUTHORIZATION ${schema}`,
  );
  onTestFinished(() => query(url, `DROP OWNED BY ${schema} CASCADE; DROP ROLE ${schema}`));
  return Object.assign(new URL(url), { username: schema, password: "secret" }).href;
}

test("a replica starts in schemas that an administrator made", async () => {
  const server = await serveForTest(agent, { store: await ownerOfSchemas(newSchemaUrl()) });
  expect(await stateOfSend(server)).toBe("TASK_STATE_COMPLETED");
});

test("a replica starts while a dump holds its locks on every table", async () => {
  const store = newSchemaUrl();
  await (await serveForTest(agent, { store })).close();
  const dump = new pg.Client(store);
  await dump.connect();
  onTestFinished(() => dump.end());
  await dump.query(
    `BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK ${await tablesIn(store, "", "_jobs")} IN ACCESS SHARE MODE`,
  );
  expect(await stateOfSend(await serveForTest(agent, { store }))).toBe("TASK_STATE_COMPLETED");
});

test("/readyz is 503 for as long as the database is read-only", async () => {
  const url = newSchemaUrl();
  const role = schemaOf(url);
  const server = await serveForTest(agent, { store: await ownerOfSchemas(url) });
  const ready = async () => (await fetch(`${server.url}/readyz`)).status;
  const sessions = `FROM pg_stat_activity WHERE usename = '${role}'`;
  await query(url, `ALTER ROLE ${role} SET default_transaction_read_only = on`);
  await query(url, `SELECT pg_terminate_backend(pid) ${sessions}`);
  await expect.poll(ready).toBe(503);
  // With no request that could fail, for longer than one failure counts.
  const statuses = new Set();
  for (const end = performance.now() + 4000; performance.now() < end; ) statuses.add(await ready());
  expect([...statuses]).toEqual([503]);

  await query(url, `ALTER ROLE ${role} RESET default_transaction_read_only`);
  await expect.poll(ready).toBe(200);
  await expect.poll(() => stateOfSend(server).catch(() => {})).toBe("TASK_STATE_COMPLETED");
});
