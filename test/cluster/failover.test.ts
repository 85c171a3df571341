import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../scripts/postgres.mjs";
import { startRelay } from "../../scripts/relay.mjs";
import { rpc, textOf } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";

test("tasks go on through a failover to a synchronous standby", { timeout: 120_000 }, async () => {
  const primary = await startPostgres({ fsync: "off" });
  onTestFinished(() => primary.remove());
  const standby = await startPostgres({ fsync: "off" }, { standbyOf: primary.url });
  onTestFinished(() => standby.remove());
  const admin = new pg.Client(primary.url);
  await admin.connect();
  for (const text of ["ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()"])
    await admin.query(text);
  await expect
    .poll(async () => (await admin.query("SELECT sync_state FROM pg_stat_replication")).rows)
    .toEqual([{ sync_state: "sync" }]);
  await admin.end();
  const address = await startRelay(primary.url);
  onTestFinished(() => address.close());

  const done = [];
  const { open, opened } = gate();
  const agent = agentOf(async (task) => {
    await task.step("before", () => void done.push("before"));
    await task.step("during", () => opened.then(() => void done.push("during")));
    await task.sleep("nap", 1200);
    return (await task.ask("which", "Which?")).text;
  });
  const server = await serveForTest(agent, { store: address.url });
  const caller = rpc(server.url);
  const ready = async () => (await fetch(`${server.url}/readyz`)).status;
  const { id } = await caller.start("go");
  await expect.poll(() => done).toEqual(["before"]);

  // The primary's machine is gone, so nothing closes its connections. Its address moves before the standby is promoted.
  address.silence();
  await primary.crash();
  address.pointAt(standby.url);
  open();
  await expect.poll(ready).toBe(503);
  await standby.promote();
  await expect.poll(ready).toBe(200);

  await expect.poll(() => caller.state(id), { timeout: 30_000 }).toBe("TASK_STATE_INPUT_REQUIRED");
  expect(textOf((await caller.send("this", { taskId: id })).artifacts[0])).toBe("this");
  expect(done).toEqual(["before", "during"]);
  await server.close();
});
