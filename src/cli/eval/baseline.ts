/** Sums up the runs of a case, and compares them with a saved baseline. */
import { z } from "zod";
import { type Cost, plus } from "../../protocol/delegation.ts";
import type { RunResult } from "./case-run.ts";
import { readSaved, save } from "./saved-files.ts";

/** `ms` and `cost` are the means of the runs. */
export interface Score {
  name: string;
  passed: number;
  runs: number;
  ms: number;
  cost: Cost;
}

export type Baseline = Map<string, Score>;

/** A "known failure" is below its pass rate, but no worse than in the baseline. */
export type Verdict = "passed" | "fixed" | "known failure" | "failed" | "regressed" | "error";

export interface Outcome extends Score {
  line: number;
  verdict: Verdict;
  before?: Score;
  /** Each different failure, and in how many runs it was seen. */
  failures: Map<string, number>;
}

const fileSchema = z.object({
  format: z.literal(1, "must be 1"),
  cases: z.array(
    z.object({
      name: z.string(),
      passed: z.int().min(0),
      runs: z.int().min(1),
      ms: z.number(),
      cost: z.record(z.string(), z.number()),
    }),
  ),
});

export function isRegression({ verdict }: Outcome): boolean {
  return verdict === "failed" || verdict === "regressed" || verdict === "error";
}

export function outcomeOf(name: string, line: number, results: RunResult[], passRate: number, before?: Score): Outcome {
  const runs = results.length;
  const passed = results.filter(({ failures }) => failures.length === 0).length;
  const total = results.map(({ cost }) => cost).reduce(plus, {});
  const cost = Object.fromEntries(Object.entries(total).map(([unit, sum]) => [unit, Number((sum / runs).toFixed(9))]));
  const ms = Math.round(results.reduce((sum, one) => sum + one.ms, 0) / runs);
  const failures = new Map<string, number>();
  for (const failure of results.flatMap((one) => one.failures)) failures.set(failure, (failures.get(failure) ?? 0) + 1);
  const isBroken = results.some((one) => one.isBroken);
  const verdict = isBroken ? "error" : verdictOf(passed / runs, passRate, before && before.passed / before.runs);
  return { name, line, passed, runs, ms, cost, verdict, before, failures };
}

function verdictOf(rate: number, needed: number, before: number | undefined): Verdict {
  if (rate >= needed) return before !== undefined && before < needed ? "fixed" : "passed";
  if (before === undefined) return "failed";
  return rate < before ? "regressed" : "known failure";
}

export async function readBaseline(path: string): Promise<Baseline | undefined> {
  const file = await readSaved(path, fileSchema, "--save-baseline");
  return file && new Map(file.cases.map((score) => [score.name, score]));
}

/** Keeps only the cases that `names` has, in that order. */
export function saveBaseline(path: string, baseline: Baseline, names: string[]): Promise<void> {
  const cases = names
    .flatMap((name) => baseline.get(name) ?? [])
    .map(({ name, passed, runs, ms, cost }) => ({ name, passed, runs, ms, cost }));
  return save(path, `${JSON.stringify({ format: 1, cases }, undefined, 2)}\n`);
}
