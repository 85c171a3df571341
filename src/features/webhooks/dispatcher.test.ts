import { expect, onTestFinished, test } from "vitest";
import { gate, recordingLog } from "../../../test/support/server.ts";
import { Dispatcher } from "./dispatcher.ts";
import { pushSchema } from "./settings.ts";

/** An outbox of one notification for each webhook. Those of a caller named "slow…" wait for `open`. */
async function dispatch(origins, each, oneOrigin) {
  const lines = new Map();
  const { open, opened } = gate();
  let tell;
  let stalled = 0;
  const queueOf = (name) => ({ destination: oneOrigin ?? name, caller: name });
  const add = (name, count) => {
    lines.set(
      name,
      new Set(Array.from({ length: count }, (_, id) => ({ taskId: name, id, ...queueOf(name), dueAt: 0 }))),
    );
    tell?.(queueOf(name));
  };
  for (let number = 0; number < origins; number++) add(`slow${number}`, each);
  const outbox = {
    watch(listener) {
      tell = listener;
      return () => {};
    },
    queues: async () => [...lines.keys()].map(queueOf),
    waiting: async ({ caller }, limit) => [...lines.get(caller)].slice(0, limit),
  };
  const attempt = async (webhook) => {
    if (webhook.caller.startsWith("slow") && ++stalled) await opened;
    lines.get(webhook.caller).delete(webhook);
  };
  const dispatcher = new Dispatcher({ now: Date.now }, outbox, { attempt }, pushSchema.parse({}), recordingLog());
  onTestFinished(() => open(dispatcher.drain()));
  await dispatcher.start();
  const left = (prefix) =>
    [...lines].reduce((sum, [origin, line]) => sum + (origin.startsWith(prefix) ? line.size : 0), 0);
  return { add, open, left, stalled: () => stalled };
}

test("origins that stall with all their requests open leave room for one that has none", async () => {
  const { add, left, stalled } = await dispatch(70, 16);
  await expect.poll(stalled).toBeGreaterThanOrEqual(512);
  add("healthy", 5);
  await expect.poll(() => left("healthy")).toBe(0);
  expect(stalled()).toBeLessThan(1024);
});

test("every origin that found no room is served once there is some", async () => {
  const { add, open, left, stalled } = await dispatch(1100, 1);
  await expect.poll(stalled).toBeGreaterThanOrEqual(1024);
  add("idle", 0);
  add("healthy", 5);
  open();
  await expect.poll(() => left("")).toBe(0);
});

test("the callers of one origin get at most twice its limit, and are all served in the end", async () => {
  const { add, open, left, stalled } = await dispatch(100, 3, "shared");
  await expect.poll(stalled).toBe(32);
  add("healthy", 5);
  await new Promise(setImmediate);
  expect([stalled(), left("healthy")]).toEqual([32, 5]);
  open();
  await expect.poll(() => left("")).toBe(0);
});
