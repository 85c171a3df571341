import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pacer } from "./pacer.ts";

/** Adds a connection in each event loop turn, until `done` is true. Resolves to their number. */
async function connectUntil(pacer, done) {
  let count = 0;
  for (; !done(count); count++) {
    pacer.connected();
    await nextTurn();
  }
  return count;
}

test("on a quiet server a message waits for nothing", () => {
  expect(new Pacer().admit("ann")).toBeUndefined();
});

test("messages wait while each event loop turn brings a connection, and begin when none does", async () => {
  const pacer = new Pacer();
  await connectUntil(pacer, (count) => count === 1);
  const turn = pacer.admit("ann");
  expect(turn).toBeInstanceOf(Promise);
  await turn;
  expect(pacer.admit("ann")).toBeUndefined();
});

test("no more begin while the first are being stored, and then each caller has its turn", async () => {
  const pacer = new Pacer();
  const storing = [];
  const begun = [];
  const send = async (caller) => {
    await pacer.admit(caller);
    storing.push(pacer.begin());
    begun.push(caller);
  };
  const all = Promise.all([...Array(500).fill("loud"), "quiet"].map(send));
  for (let turn = 0; turn < 5; turn++) await nextTurn();
  const first = begun.length;
  expect(first).toBeLessThanOrEqual(128);
  while (begun.length <= 500) await nextTurn(storing.shift()?.());
  await all;
  expect(begun.indexOf("quiet")).toBeLessThan(first + 2);
});

test("an endless flood of connections does not keep a message waiting for ever", async () => {
  const pacer = new Pacer();
  let begun = false;
  const flood = connectUntil(pacer, () => begun);
  await nextTurn();
  await pacer.admit("ann");
  begun = true;
  expect(await flood).toBeGreaterThan(3);
});

test("while one caller's messages wait, a few from other callers begin at once", async () => {
  const pacer = new Pacer();
  await connectUntil(pacer, (count) => count === 1);
  const loud = [pacer.admit("loud"), pacer.admit("loud")];
  const others = Array.from({ length: 100 }, (_, number) => pacer.admit(`caller ${number}`));
  expect(loud).toEqual([expect.any(Promise), expect.any(Promise)]);
  expect(others.findIndex(Boolean)).toBe(8);
  await Promise.all([...loud, ...others]);
});
