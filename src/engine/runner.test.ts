import { expect, onTestFinished, test, vi } from "vitest";
import { userMessage } from "../../test/support/rpc.ts";
import { gate, recordingLog } from "../../test/support/server.ts";
import { newStore, ON_POSTGRES } from "../../test/support/stores.ts";
import { prepareAgent } from "../agent/prepared-agent.ts";
import { servedVersions } from "../features/deploys/versions.ts";
import { ANONYMOUS } from "../protocol/caller.ts";
import { unavailable } from "../protocol/errors.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { ClusterScheduler } from "../scheduler/cluster-scheduler.ts";
import { EmbeddedScheduler } from "../scheduler/embedded-scheduler.ts";
import { migrateQueues } from "../scheduler/queues.ts";
import { Runtime } from "../service/runtime.ts";
import { hold } from "./transitions/lifecycle.ts";

function openStore() {
  const store = newStore(recordingLog());
  onTestFinished(() => store.close());
  return store;
}

const embedded = (store, { agents, concurrency, log }) => new EmbeddedScheduler(store, agents, concurrency, log);

async function cluster(store, options) {
  await store.db.opened;
  await migrateQueues(store.db.connections);
  const scheduler = new ClusterScheduler(store, store.db.connections, {
    ...options,
    maxBlocked: 300_000,
    lead: () => async () => {},
  });
  await scheduler.open();
  return scheduler;
}

/** A scheduler that runs nothing, so that the test can run each task. */
const byHand = () => ({ replicaId: "replica", start() {}, enqueue() {}, remind() {}, stop() {} });

/** A runtime on the real clock, and on the store's own scheduler unless another is given. Two may share a store. */
async function boot(
  run,
  { store = openStore(), schedule = ON_POSTGRES ? cluster : embedded, concurrency = 1000, deaf = false } = {},
) {
  const log = recordingLog();
  const agent = prepareAgent({ name: "Test", description: "An agent under test", run });
  const scheduler = await schedule(store, {
    agents: [agent.id],
    versions: () => servedVersions([agent]),
    concurrency,
    log,
  });
  // Like a frozen process, it is not notified of what others write.
  const view = new Proxy(store, {
    get: (_, key) => (deaf && key === "subscribe" ? () => () => {} : (store[key]?.bind?.(store) ?? store[key])),
  });
  const runtime = new Runtime({ agents: [agent], store: view, scheduler, limits: DEFAULT_LIMITS, log });
  onTestFinished(() => runtime.drain(0).then(() => scheduler.close?.()));
  await runtime.start();
  const call = { agent, caller: ANONYMOUS, extensions: [] };
  const send = async (text, returnImmediately = false) =>
    (await runtime.operations.send(call, { message: userMessage(text), configuration: { returnImmediately } })).task;
  return { store, runtime, send, get: (id) => runtime.operations.get(call, { id }) };
}

test("a runner that lost its claim writes nothing, and stops", async () => {
  const [running, thaw, finish] = [gate(), gate(), gate()];
  let wentOn = false;
  const frozen = await boot(
    async (task) => {
      await task.step("work", () => {
        running.open(task.signal);
        return thaw.opened.then(() => "stale");
      });
      wentOn = true;
    },
    { deaf: true, schedule: byHand },
  );
  const { id } = await frozen.send("go", true);
  void frozen.runtime.runner.run(id);
  const signal = await running.opened;

  const started = gate();
  const work = () => {
    started.open();
    return finish.opened.then(() => "fresh");
  };
  const next = await boot((task) => task.step("work", work), { store: frozen.store, schedule: byHand });
  void next.runtime.runner.run(id);
  await started.opened;
  const before = await next.store.task(id);
  thaw.open();
  await expect.poll(() => signal.reason).toMatchObject({ code: "HANDED_ON" });
  expect(await next.store.task(id)).toEqual(before);

  finish.open();
  await expect.poll(async () => (await next.get(id)).artifacts?.[0].parts).toEqual([{ text: "fresh" }]);
  expect(wentOn).toBe(false);
});

test("more tasks than the queue holds all run, the oldest first and never more than the cap", async () => {
  const order = [];
  let running = 0;
  let peak = 0;
  const full = gate();
  const { send } = await boot(
    async (task) => {
      order.push(Number(task.input.text));
      peak = Math.max(peak, ++running);
      if (running === 50) full.open();
      await task.step("work", () => full.opened);
      running--;
    },
    { concurrency: 50 },
  );
  const numbers = Array.from({ length: 1300 }, (_, index) => index);
  await Promise.all(numbers.map((number) => send(String(number))));
  // A queue that replicas share keeps only a rough order.
  expect(ON_POSTGRES ? order.sort((a, b) => a - b) : order).toEqual(numbers);
  expect(peak).toBe(50);
});

test("more timers than one batch all fire, and a short one costs no replay", async () => {
  let runs = 0;
  const { send } = await boot(async (task) => {
    runs++;
    await task.sleep("nap", 20);
  });
  const tasks = await Promise.all(Array.from({ length: 450 }, () => send("go")));
  expect(new Set(tasks.map(({ status }) => status.state))).toEqual(new Set(["TASK_STATE_COMPLETED"]));
  expect(runs).toBe(450);
});

test("a drain lets a running step finish and begins no other, and the next start goes on from there", async () => {
  const [running, finish] = [gate(), gate()];
  const effects = [];
  const run = async (task) => {
    await task.step("first", () => {
      running.open();
      return finish.opened.then(() => effects.push("first"));
    });
    await task.step("second", () => effects.push("second"));
  };
  const old = await boot(run);
  const { id } = await old.send("go", true);
  await running.opened;
  const drained = old.runtime.drain(60_000);
  await expect(old.send("more")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  finish.open();
  await drained;
  expect(effects).toEqual(["first"]);
  expect(await old.store.task(id)).toMatchObject({ claimed: false, crashes: 0 });

  const next = await boot(run, { store: old.store });
  await expect.poll(async () => (await next.get(id)).status.state).toBe("TASK_STATE_COMPLETED");
  expect(effects).toEqual(["first", "second"]);
});

test("a job that has gone to another worker does not claim its task", async () => {
  const { send, store, runtime } = await boot(() => "Done", { schedule: byHand });
  const { id } = await send("go", true);
  const before = await store.task(id);
  const lost = new AbortController();
  const running = runtime.runner.run(id, { lost: lost.signal });
  // The claim is still waiting for its transaction.
  lost.abort();
  await running;
  expect(await store.task(id)).toEqual(before);
  await runtime.runner.run(id);
  expect((await store.task(id)).status.state).toBe("TASK_STATE_COMPLETED");
});

test("a read of the journal that fails after the claim is made again, under that claim", async () => {
  const { send, store, runtime } = await boot(() => "Done", { schedule: byHand });
  const { id } = await send("go", true);
  const reads = vi.spyOn(store, "journal").mockRejectedValueOnce(unavailable("The database is away."));
  await runtime.runner.run(id);
  expect(reads).toHaveBeenCalledTimes(2);
  expect(await store.task(id)).toMatchObject({ status: { state: "TASK_STATE_COMPLETED" }, crashes: 0 });
});

// The driver of PostgreSQL needs real timers.
test.skipIf(ON_POSTGRES)(
  "a task that an older replica holds after this one's start is released one and five minutes in",
  async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { send, runtime } = await boot(() => "Done", { schedule: byHand });
    const { id } = await send("go", true);
    for (const minutes of [1, 4]) {
      expect(await runtime.tasks.change(id, (tx) => hold(tx, { why: "a step is missing" }))).toMatchObject({
        readyAt: undefined,
      });
      vi.advanceTimersByTime(minutes * 60_000);
      expect((await runtime.tasks.waitUntil(id, ({ held }) => held === undefined)).readyAt).toBeDefined();
    }
  },
);
