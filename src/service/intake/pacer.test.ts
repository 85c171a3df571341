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
  expect(new Pacer().admit()).toBeUndefined();
});

test("messages wait while each event loop turn brings a connection, and begin when none does", async () => {
  const pacer = new Pacer();
  await connectUntil(pacer, (count) => count === 1);
  const turn = pacer.admit();
  expect(turn).toBeInstanceOf(Promise);
  await turn;
  expect(pacer.admit()).toBeUndefined();
});

test("an endless flood of connections does not keep a message waiting for ever", async () => {
  const pacer = new Pacer();
  let begun = false;
  const flood = connectUntil(pacer, () => begun);
  await nextTurn();
  await pacer.admit();
  begun = true;
  expect(await flood).toBeGreaterThan(3);
});
