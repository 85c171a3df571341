/** Replicas behind a real PgBouncer, in transaction mode. */
import pg from "pg";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { findPgBouncer, INSTALL_PGBOUNCER, startPgBouncer } from "../../scripts/pgbouncer.mjs";
import { errand } from "../support/process.ts";
import { requires } from "../support/requires.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newSchemaUrl, query } from "../support/stores.ts";
import { agentOf, LOOPBACK, webhook } from "../trust/support.ts";

beforeEach((context) =>
  requires(context, { name: "PgBouncer", present: Boolean(findPgBouncer()), install: INSTALL_PGBOUNCER }),
);

const SETUPS = [
  ["refuses", {}],
  ["ignores", { ignore_startup_parameters: "options" }],
];

const agent = agentOf(async (task) => {
  await task.artifact("draft", () => ["a", "b"]);
  await task.sleep("nap", 1200);
  return (await task.ask("which", "Which?")).text;
});

async function behindPooler(settings) {
  const direct = newSchemaUrl();
  // With so few, each connection of the replicas keeps changing its session.
  const pooler = await startPgBouncer(direct, { default_pool_size: 3, ...settings });
  onTestFinished(() => pooler.remove());
  return { direct, pooled: pooler.url, store: `${pooler.url}&direct=${new URL(direct).host}` };
}

test.each(SETUPS)("replicas work through a pooler that %s start-up options", async (_, settings) => {
  const { direct, pooled, store } = await behindPooler(settings);
  const options = { store, ...LOOPBACK, publicUrl: "http://127.0.0.1:1" };
  const servers = await Promise.all(["api", "worker"].map((role) => serveForTest(agent, { ...options, role })));
  const caller = rpc(servers[0].localUrl);
  const hook = await webhook();
  const texts = Array.from({ length: 20 }, (_, index) => `answer ${index}`);
  const finish = async (text) => {
    const { id } = await caller.send("go");
    await caller.call("CreateTaskPushNotificationConfig", { taskId: id, url: hook.url });
    return textOf((await caller.send(text, { taskId: id })).artifacts.at(-1));
  };
  expect(await Promise.all(texts.map(finish))).toEqual(texts);
  await expect.poll(() => hook.outline().filter((state) => state === "COMPLETED")).toHaveLength(20);
  expect(await query(direct, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  expect(await errand(["store", "check", "--store", store]).exited).toMatchObject({ code: 0 });

  // Other programs share the pooler's sessions, and must find them as they were.
  const other = new pg.Client(pooled);
  await other.connect();
  const left = `SELECT current_setting('search_path') AS path, current_setting('enable_seqscan') AS scans,
    (SELECT count(*) FROM pg_prepared_statements) AS prepared, (SELECT count(*) FROM pg_listening_channels()) AS channels`;
  expect((await other.query(left)).rows).toEqual([
    { path: '"$user", public', scans: "on", prepared: "0", channels: "0" },
  ]);
  await other.end();
  // On a slow machine a task may wait for a second, which is no fault of the pooler.
  expect(servers.flatMap(({ warnings }) => warnings).filter(({ waiting }) => !waiting)).toEqual([]);
  await Promise.all(servers.map((server) => server.close()));
});

test.each(SETUPS)("with no direct address, a pooler that %s start-up options is refused", async (_, settings) => {
  const { direct, pooled } = await behindPooler(settings);
  await expect(serveForTest(agent, { store: pooled })).rejects.toThrow(/PgBouncer, add direct=host:port/);
  expect(await query(direct, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
});
