/** The order in which steps with two limits get their slots. The clock moves only when a test moves it. */
import { expect, onTestFinished, test, vi } from "vitest";
import { prepareAgents } from "../../src/agent/versions.ts";
import { ANONYMOUS } from "../../src/protocol/caller.ts";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { Runtime } from "../../src/service/runtime.ts";
import { VirtualScheduler } from "../../src/testing/virtual-scheduler.ts";
import { gate, recordingLog } from "../support/server.ts";
import { newStore } from "../support/stores.ts";

const HOUR = 3_600_000;
const only = (key, max = 1) => ({ concurrency: { key, max } });
const hourly = (max = 1) => ({ rate: { key: "provider", max, per: HOUR } });

/** A step whose name begins with "slow" runs until `end` is called for it. */
async function provider() {
  const log = recordingLog();
  const store = newStore(log);
  const clock = { now: Date.now() };
  const now = () => clock.now;
  const [started, gates] = [[], new Map()];
  const work = (name) => {
    started.push(name);
    if (name.startsWith("slow")) return gates.set(name, gate()).get(name).opened;
  };
  const run = async (task) => {
    await Promise.all(task.input.data.map(([name, limits]) => task.step(name, () => work(name), limits)));
  };
  const [agent] = prepareAgents([{ name: "Busy", description: "Calls a provider", run }]);
  const scheduler = new VirtualScheduler(now);
  const runtime = new Runtime({ agents: [agent], store, now, log, limits: DEFAULT_LIMITS, scheduler, linger: 0 });
  await runtime.start();
  onTestFinished(async () => {
    await runtime.drain(0);
    await store.close();
  });
  const { alarms } = runtime.env;

  /** Waits until every step that has a slot has begun, and every task with no such step has paused. */
  const settle = () =>
    vi.waitUntil(
      async () => {
        await alarms.idle();
        const ready = await Promise.all((await store.ready(["busy"])).map(({ id }) => store.task(id)));
        return ready.length === gates.size && ready.every(({ claimed }) => claimed) && !alarms.busy;
      },
      { timeout: 15_000, interval: 5 },
    );
  const send = async (...steps) => {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ data: steps }] };
    await runtime.sendTick({ agent, caller: ANONYMOUS, message });
    await settle();
  };
  const end = (name) => {
    gates.get(name).open();
    gates.delete(name);
    return settle();
  };
  const advance = (ms) => {
    clock.now += ms;
    alarms.fireDue();
    return settle();
  };
  return { started, send, end, advance, clock, store, queue: runtime.flowControl.queue };
}

const many = (count, limitsOf) => Array.from({ length: count }, (_, n) => [`bulk ${n}`, limitsOf(n)]);

test("a step with two limits gets its turn, though they are never free at the same time", async () => {
  const { started, send, end, advance } = await provider();
  await send(["slow 1", only("pool")]);
  await send(["rate 1", hourly()]);
  await send(["both", { ...only("pool"), ...hourly() }]);
  for (const n of [2, 3]) {
    await send([`slow ${n}`, only("pool")]);
    await send([`rate ${n}`, hourly()]);
  }
  await advance(HOUR);
  await end("slow 1");
  await advance(HOUR);
  await expect.poll(() => started).toEqual(["slow 1", "rate 1", "rate 2", "both", "slow 2"]);
});

test("many steps that wait for their own limit keep nobody from the one that they share", async () => {
  const { started, send } = await provider();
  await send(["slow", only("tenant a")]);
  await send(...many(70, () => ({ ...only("tenant a"), ...hourly(1000) })));
  await send(["plain", hourly(1000)]);
  await send(["tenant b", { ...only("tenant b"), ...hourly(1000) }]);
  await expect.poll(() => started).toEqual(["slow", "plain", "tenant b"]);
});

test("a newcomer with a limit of its own does not take a shared slot from those who wait for it", async () => {
  const { started, send, advance, clock } = await provider();
  await send(["first", hourly()]);
  await send(...many(70, (n) => ({ ...only(`user ${n}`), ...hourly() })));
  await send(["late", { ...only("newcomer"), ...hourly() }]);
  // The period has ended, and its alarm has not fired yet.
  clock.now += HOUR;
  await send(["other", only("newcomer")]);
  await advance(0);
  await expect.poll(() => started.toSorted()).toEqual(["bulk 0", "first", "other"]);
});

test("the sweep does no work for each step that waits for a shared rate", async () => {
  const { send, advance, store, queue } = await provider();
  await send(["first", hourly()]);
  await send(...many(100, (n) => ({ ...only(`user ${n}`), ...hourly() })));
  onTestFinished(queue.startSweeping());
  const reads = vi.spyOn(store.db, "all");
  await advance(1000);
  const ofSlots = reads.mock.calls.filter(([query]) => query.sql.includes("slots"));
  expect(ofSlots.length).toSatisfy((count) => count > 0 && count < 10);
});

test("the sweep grants what a lost alarm would have", async () => {
  const { started, send, advance, queue } = await provider();
  await send(["first", hourly()]);
  await send(...many(3, (n) => ({ ...only(`user ${n}`), ...hourly() })));
  vi.spyOn(queue, "serve").mockImplementationOnce(() => {});
  await advance(HOUR);
  onTestFinished(queue.startSweeping());
  await advance(1000);
  await expect.poll(() => started).toEqual(["first", "bulk 0"]);
});
