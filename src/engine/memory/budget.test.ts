import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { MemoryBudget, Reservation } from "./budget.ts";

function budgetOf(limit) {
  const budget = new MemoryBudget(limit);
  return { budget, reserve: (use, subject) => new Reservation(use, { tenant: "", subject }, budget) };
}

test("one caller fills at most half, which leaves room for another", () => {
  const { budget, reserve } = budgetOf(1000);
  while (reserve("read", "ann").tryAdd(100));
  expect(budget.held.read).toBe(500);
  expect(reserve("read", "bob").tryAdd(500)).toBe(true);
  expect(reserve("read", "eve").tryAdd(100)).toBe(false);
});

test("requests that fill the budget do not keep out the run that they wait for", () => {
  const { reserve } = budgetOf(1000);
  expect(reserve("body", "ann").tryAdd(1000)).toBe(true);
  expect([reserve("run", "ann").tryAdd(300), reserve("run", "bob").tryAdd(300)]).toEqual([true, false]);
});

test("a wait ends with a retryable error, and one that is closed lets the next in", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const { reserve } = budgetOf(1000);
  reserve("read", "ann").tryAdd(600);
  const [large, small] = [reserve("read", "bob"), reserve("read", "bob")];
  const waits = Promise.allSettled([large.waitFor(500), small.waitFor(100), reserve("read", "eve").waitFor(900)]);
  large.close();
  await vi.advanceTimersByTimeAsync(20_000);
  const refused = { reason: { code: "UNAVAILABLE" } };
  expect(await waits).toMatchObject([refused, { status: "fulfilled" }, refused]);
});

test("readers that grow as they go all finish, within the limit, and give all back", async () => {
  const reader = fc.record({
    caller: fc.constantFrom("ann", "bob"),
    pages: fc.array(fc.integer({ min: 1, max: 100 }), { maxLength: 10 }),
  });
  const check = async (readers) => {
    const { budget, reserve } = budgetOf(1000);
    const read = async ({ caller, pages }) => {
      const memory = reserve("read", caller);
      await memory.fill(async () => {
        for (const bytes of pages) {
          memory.add(bytes);
          expect(budget.held.read).toBeLessThanOrEqual(1000);
          await nextTurn();
        }
      });
      memory.close();
    };
    await Promise.all(readers.map(read));
    expect(budget.held.read).toBe(0);
  };
  await fc.assert(fc.asyncProperty(fc.array(reader, { maxLength: 20, size: "max" }), check), { seed: 1, numRuns: 200 });
});
