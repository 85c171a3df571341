import fc from "fast-check";
import { expect } from "vitest";
import { ErrandError } from "../../../src/protocol/errors.ts";

/** A case that takes this long has hung. */
const HUNG = 45_000;

/**
 * Tries `check` on `runs` values, or on as many as RUNS says, from the seed SEED. `check` may return words for what
 * came of the case, and each of `reaches` must come up, so that a fuzzer whose cases all fail at the door is noticed.
 */
export async function fuzz(arbitrary, { runs, reaches = [], examples = [] }, check) {
  const reached = new Set();
  const property = fc.asyncProperty(arbitrary, async (value) => {
    for (const word of [await check(value)].flat()) reached.add(word);
  });
  const { SEED = 1, RUNS = runs } = process.env;
  await fc.assert(property, {
    seed: Number(SEED),
    numRuns: Number(RUNS),
    examples: examples.map((one) => [one]),
    timeout: HUNG,
  });
  expect([...reached]).toEqual(expect.arrayContaining(reaches));
}

/** What `work` gives, or `refused` if it throws one of Errand's own errors. Any other is passed on. */
export async function orRefused(work) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ErrandError) return "refused";
    throw error;
  }
}

/** Empties the log. A bug that is caught and retried shows in it only as a warning. */
export function expectNoFailureIn(logs) {
  const isFailure = ({ level, error }) => level === "error" || /^(Type|Range|Reference)Error$/.test(error?.name);
  expect(logs.splice(0).filter(isFailure)).toEqual([]);
}
