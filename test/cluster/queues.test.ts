import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { JobQueue } from "../../src/scheduler/queues.ts";
import { readAddress } from "../../src/store/postgres/address.ts";
import { listen } from "../client/support/sockets.ts";
import { withQueues } from "../support/queues.ts";
import { newSchemaUrl, query } from "../support/stores.ts";

test("the check for dead workers gives way to a renewal of locks, and goes on afterwards", async () => {
  const url = newSchemaUrl();
  const address = readAddress(url);
  const job = `${address.schema}_jobs.job`;
  const errors = [];
  await withQueues(url);
  const queue = new JobQueue("runs", address, (error) => errors.push(error.message));
  onTestFinished(() => queue.stop().then(() => queue.close()));
  await queue.open();
  for (const id of "abcde") queue.add({ id, data: {} });
  await expect.poll(() => query(url, `SELECT FROM ${job}`)).toHaveLength(5);
  // Another replica is running them.
  await query(url, `UPDATE ${job} SET state = 'active', lock_token = 'other', locked_until_ms = $1`, Date.now() * 2);
  const done = [];
  queue.work(10, async ({ id }) => void done.push(id));
  // The checks that a worker makes as it starts are over once a later one has been made.
  const started = Date.now();
  const laterCheck = `SELECT FROM ${address.schema}_jobs.meta WHERE field = 'stalled-check' AND value::bigint > $1`;
  await expect.poll(() => query(url, laterCheck, started + 1000)).toHaveLength(1);

  // Its renewal takes the row that the check comes to last, and once the check waits for that, the others.
  const renewal = `DO $$ BEGIN
    PERFORM FROM ${job} WHERE id = (SELECT id FROM ${job} ORDER BY ctid DESC LIMIT 1) FOR UPDATE;
    WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP
      PERFORM pg_sleep(0.005);
    END LOOP;
    PERFORM FROM ${job} FOR UPDATE;
  END $$`;
  await query(url, renewal);

  // Then it dies.
  await query(url, `UPDATE ${job} SET locked_until_ms = 0 WHERE id = 'c'`);
  await expect.poll(() => done).toEqual(["c"]);
  expect(errors).toEqual([]);
});

test("a query that the network swallows is given up, and later jobs get through", async () => {
  const url = new URL(newSchemaUrl());
  let swallow;
  const { port } = await listen(
    createServer((client) => {
      const upstream = connect(Number(url.port || 5432), url.hostname).on("error", () => {});
      upstream.pipe(client);
      client.on("close", () => upstream.destroy()).on("data", (bytes) => (swallow ? swallow() : upstream.write(bytes)));
    }),
  );
  const address = readAddress(Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href);
  const errors = [];
  await withQueues(url.href);
  const queue = new JobQueue("runs", address, (error) => errors.push(error.message));
  onTestFinished(() => queue.disconnect());
  await queue.open();
  const jobs = () => query(url, `SELECT id FROM ${address.schema}_jobs.job ORDER BY id`);
  // After this the queue has nothing of its own to send.
  queue.add({ id: "before", data: {} });
  await expect.poll(jobs).toHaveLength(1);

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await new Promise((resolve) => {
    swallow = resolve;
    queue.add({ id: "lost", data: {} });
  });
  vi.advanceTimersByTime(30_000);
  vi.useRealTimers();
  await expect.poll(() => errors).toEqual(["Query read timeout"]);
  swallow = undefined;
  queue.add({ id: "later", data: {} });
  await expect.poll(jobs).toEqual([{ id: "before" }, { id: "later" }]);
});
