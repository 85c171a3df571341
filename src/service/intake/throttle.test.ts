import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Throttle } from "./throttle.ts";

const throttleOf = (backlog, queued = async () => new Map()) => new Throttle({ backlog, countQueued: queued });
const numbers = (length) => Array.from({ length }, (_, index) => index);

test("a burst begins in its order, over several turns of the event loop", async () => {
  const throttle = throttleOf(1000);
  const begun = [];
  const all = Promise.all(numbers(500).map((number) => throttle.pass("ann", async () => begun.push(number))));
  await nextTurn();
  expect(begun.length).toBeLessThan(250);
  await all;
  expect(begun).toEqual(numbers(500));
});

test("messages that are queued count against the backlog", async () => {
  const throttle = throttleOf(100);
  const outcomes = await Promise.allSettled(numbers(150).map(() => throttle.pass("ann", async () => {})));
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual(
    numbers(150).map((number) => (number < 100 ? undefined : "UNAVAILABLE")),
  );
  await expect(throttle.pass("ann", async () => "taken")).resolves.toBe("taken");
});

test("a message whose caller left while it was queued is not taken", async () => {
  const throttle = throttleOf(1000);
  const ahead = numbers(200).map(() => throttle.pass("ann", async () => {}));
  const left = throttle.pass(
    "ann",
    async () => "taken",
    () => AbortSignal.abort(),
  );
  await expect(left).rejects.toThrow("The connection closed");
  await Promise.all(ahead);
});

test("a store that cannot be counted refuses nothing here", async () => {
  const throttle = throttleOf(2, () => Promise.reject(new Error("The store is down")));
  for (const number of numbers(5)) expect(await throttle.pass("ann", async () => number)).toBe(number);
});
