/** Every release opens the stores of every earlier format, and carries on with their tasks. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { JobQueue } from "../../src/scheduler/queues.ts";
import { readAddress } from "../../src/store/postgres/address.ts";
import { FORMAT } from "../../src/store/schema.ts";
import { ADMIN, bearer, operatorAt } from "../operator/support.ts";
import { withQueues } from "../support/queues.ts";
import { collect, rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { ON_POSTGRES, query, schemaOf } from "../support/stores.ts";
import { webhook } from "../trust/support.ts";
import { agentsWith, OPTIONS, TOKEN } from "./agents.mjs";
import { copyOf, execute, FORMATS } from "./copies.ts";
import { sleeperWith, WEBHOOK } from "./waiting.mjs";

/** Raise it at a release that has a new format, and write that format's stores with write.mjs. */
const LAST_RELEASED = 2;

test("each released format has its stores", () => {
  const released = Array.from({ length: LAST_RELEASED }, (_, index) => index + 1);
  expect(FORMATS.map(Number).sort((a, b) => a - b)).toEqual(released);
  // All changes between two releases share one migration.
  expect([0, 1]).toContain(FORMAT - LAST_RELEASED);
});

test.runIf(ON_POSTGRES)(
  "no migration runs under a replica of an earlier format, and none can write after it",
  async () => {
    const store = await copyOf(join(import.meta.dirname, "1"));
    const format = async () => (await query(store, "SELECT format FROM errand_format"))[0].format;
    const start = () =>
      serveForTest(
        agentsWith(() => "Booked"),
        { ...OPTIONS, store },
      );
    // What each replica of 0.1.0 keeps open, and what each of its transactions writes.
    const old = new pg.Client(store);
    onTestFinished(() => old.end());
    await old.connect();
    await old.query(`LISTEN "${schemaOf(store)}"`);
    const commit = () => query(store, "INSERT INTO commits SELECT gen_random_uuid(), 1");

    // Neither of the two that wait takes itself or the other for an earlier one.
    const refusal = new RegExp(`earlier Errand.*Stop every replica.*pids ${old.processID}\\.$`);
    await Promise.all([start(), start()].map((started) => expect(started).rejects.toThrow(refusal)));
    await commit();
    expect(await format()).toBe(1);

    const starting = start();
    const waiting = "SELECT FROM pg_stat_activity WHERE application_name = $1 AND query = 'ROLLBACK'";
    await expect.poll(() => query(store, waiting, schemaOf(store))).toHaveLength(1);
    await old.end();
    await starting;
    expect(await format()).toBe(FORMAT);
    await expect(commit()).rejects.toThrow("too old for the store");
  },
);

test.each(FORMATS)("a store of format %s is whole, and its tasks go on", async (format) => {
  const folder = join(import.meta.dirname, format);
  const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"))[ON_POSTGRES ? "postgres" : "sqlite"];
  const { finished, paused, workingId, forwardedId, idempotencyKey, pushConfig, keys } = expected;
  const steps = [];
  const agents = agentsWith((...step) => steps.push(step) && "Booked later");
  const server = await serveForTest(agents, {
    ...OPTIONS,
    store: await copyOf(folder),
    consolePort: 0,
    adminToken: ADMIN,
  });
  const ann = rpc(server.url, bearer(TOKEN));
  const operator = operatorAt(server.consoleUrl);

  expect([await ann.get(finished.id), await ann.get(paused.id)]).toEqual([finished, paused]);
  expect(await (await fetch(`${server.url}/.well-known/jwks.json`)).json()).toEqual(keys);
  const hook = { taskId: paused.id, id: "hook" };
  expect(await ann.call("GetTaskPushNotificationConfig", hook)).toEqual(pushConfig);
  await ann.call("DeleteTaskPushNotificationConfig", hook);
  expect((await operator.call("inbox")).questions).toMatchObject([
    { taskId: paused.id, from: ["Clerk"] },
    { taskId: forwardedId },
  ]);
  expect(await operator.audit(finished.id)).toMatchObject([
    { event: "accepted", by: { subject: "ann" } },
    { event: "delegated" },
    { event: "answered", approved: true },
    { event: "delegation-ended" },
    { event: "ended", totalCost: { EUR: 0.25 } },
  ]);

  await expect.poll(() => ann.state(workingId), { timeout: 30_000 }).toBe("TASK_STATE_COMPLETED");
  expect(steps).toEqual([["book", "working", idempotencyKey]]);
  const { artifacts } = await ann.send("yes", { taskId: paused.id });
  const said = ["hello", "Hello", "finished", "Clerk asks:", "yes", ...finished.artifacts.map(textOf)].join(" | ");
  expect(artifacts.map(textOf)).toEqual(["Zoë's slot: Monday", `Booked later for 40 euros, after: ${said}`]);
  expect(steps.map(([name]) => name)).toEqual(["book", "book"]);

  const forwarded = await rpc(`${server.url}/agents/front`, bearer(TOKEN)).send("c", { taskId: forwardedId });
  expect([forwarded.artifacts.map(textOf), forwarded.metadata]).toEqual([["abc"], { count: 3 }]);
});

test.each(FORMATS)("format %s keeps its timers, event numbers, notifications and retry records", async (format) => {
  const folder = join(import.meta.dirname, format);
  const {
    dueId,
    sleeping,
    webhook: storedUrl = WEBHOOK,
  } = JSON.parse(readFileSync(join(folder, "waiting.json"), "utf8"))[ON_POSTGRES ? "postgres" : "sqlite"];
  const store = await copyOf(folder, "waiting.db", "waiting.sql");
  const hook = await webhook();
  // As if the store had been written today, for this test's webhook.
  await execute(
    store,
    `UPDATE secrets SET record = replace(record, '${storedUrl}', '${hook.url}');
    UPDATE ${format === "1" ? "receipts" : "idempotency"} SET expires_at = ${Date.now() + 3_600_000}`,
  );
  const steps = [];
  const server = await serveForTest(
    sleeperWith((step) => steps.push(step) && step),
    { ...OPTIONS, store },
  );
  const ann = rpc(server.url, bearer(TOKEN));

  await hook.until("COMPLETED");
  expect(hook.outline().slice(0, 2)).toEqual(["SUBMITTED", "WORKING"]);
  expect(hook.attempts[0].headers["x-a2a-notification-token"]).toBe("hook-token");
  const events = await collect(ann.subscribe(dueId, 60));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => 60 + index));
  expect([textOf(events[0].task.artifacts[0]).slice(-6), textOf(events[1].artifactUpdate.artifact)]).toEqual([
    "56 57 ",
    "58 ",
  ]);
  expect(textOf((await ann.get(dueId)).artifacts[1])).toBe("after");

  expect((await ann.start("36500d", { messageId: "36500d" })).id).toBe(sleeping.id);
  expect([await ann.get(sleeping.id), steps]).toEqual([sleeping, ["after"]]);
});

test.runIf(ON_POSTGRES)("a job of format 1 does not take its task from the runner that has it by then", async () => {
  const store = await copyOf(join(import.meta.dirname, "1"));
  const jobs = `${schemaOf(store)}_jobs`;
  const { workingId } = JSON.parse(readFileSync(join(import.meta.dirname, "1/expected.json"), "utf8")).postgres;
  await withQueues(store);
  const queue = new JobQueue("runs", readAddress(store), () => {});
  await queue.open();
  queue.add({ id: `${workingId}-2`, data: { id: workingId, agent: "desk", spell: 2 }, delay: 60_000 });
  await queue.close();
  const oldJobs = () => query(store, `SELECT FROM ${jobs}.job WHERE data::text LIKE '%spell%'`);
  expect(await oldJobs()).toHaveLength(1);
  await serveForTest(
    agentsWith(() => "Booked"),
    { ...OPTIONS, store },
  );
  expect(await oldJobs()).toEqual([]);
});
