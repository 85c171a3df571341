/** PostgreSQL as the replicas reach it: each through a relay of its own, and the last through PgBouncer too. */
import pg from "pg";
import { startPgBouncer } from "../scripts/pgbouncer.mjs";
import { startPostgres } from "../scripts/postgres.mjs";
import { startRelay } from "../scripts/relay.mjs";
import { REPLICAS } from "./plan.mjs";
import { until } from "./wait.mjs";

const SETTINGS = { fsync: "on" };

export async function startDatabase({ signal, defer }) {
  const start = async (options) => {
    const server = await startPostgres(SETTINGS, options);
    defer(() => server.remove());
    return server;
  };
  const relayTo = async (url) => {
    const relay = await startRelay(url);
    defer(() => relay.close());
    return relay;
  };
  const server = await start();
  const direct = await Promise.all(Array.from({ length: REPLICAS }, () => relayTo(server.url)));
  const behindPooler = await relayTo(server.url);
  const pooler = await startPgBouncer(behindPooler.url);
  defer(() => pooler.remove());
  const pooled = await relayTo(pooler.url);
  const links = direct.map((relay, index) =>
    index < REPLICAS - 1
      ? { url: relay.url, relays: [relay] }
      : { url: `${pooled.url}?direct=${new URL(relay.url).host}`, relays: [relay, pooled] },
  );

  const query = async (sql) => {
    const client = new pg.Client({ connectionString: database.server.url, query_timeout: 30_000 });
    await client.on("error", () => {}).connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  };
  /** Resolves to a new standby, once every commit waits for it. */
  const addStandby = async () => {
    const standby = await start({ standbyOf: database.server.url });
    await query("ALTER SYSTEM SET synchronous_standby_names = '*'");
    await query("SELECT pg_reload_conf()");
    const isSynchronous = async () => (await query("SELECT FROM pg_stat_replication WHERE sync_state = 'sync'")).length;
    await until("the standby to catch up", isSynchronous, signal);
    return standby;
  };
  const moveTo = (standby) => {
    database.server = standby;
    for (const relay of [...direct, behindPooler]) relay.pointAt(standby.url);
  };
  const database = { server, pooler, links, query, addStandby, moveTo };
  return database;
}
