/** What the terminal shows: progress on stderr, and the results on stdout. */
import type { Cost } from "../../protocol/delegation.ts";
import { counted } from "../../protocol/plain-text.ts";
import { printableLine } from "../../protocol/printable.ts";
import { table } from "../table.ts";
import { isRegression, type Outcome, type Score } from "./baseline.ts";

const MAX_SHOWN_FAILURES = 10;

export function showProgress(done: number, total: number, name: string, passed: boolean): void {
  const count = `${String(done).padStart(String(total).length)}/${total}`;
  console.error(`[${count}] ${passed ? "pass" : "FAIL"}  ${printableLine(name)}`);
}

export function failureLines({ failures, runs }: Outcome): string[] {
  const lines = [...failures].map(([failure, count]) => (runs > 1 ? `${failure} (${count} of ${runs} runs)` : failure));
  const more = lines.length - MAX_SHOWN_FAILURES;
  return [...lines.slice(0, MAX_SHOWN_FAILURES), ...(more > 0 ? [`…and ${more} more.`] : [])];
}

export function report(outcomes: Outcome[]): string {
  const details = outcomes
    .filter(({ failures }) => failures.size > 0)
    .flatMap((outcome) => [outcome.name, ...failureLines(outcome).map((line) => `  ${line}`), ""]);
  const hasBaseline = outcomes.some(({ before }) => before);
  const rows = outcomes.map((outcome) => [
    outcome.name,
    isRegression(outcome) ? outcome.verdict.toUpperCase() : outcome.verdict,
    ...cellsOf(outcome),
    ...(hasBaseline ? [outcome.before ? cellsOf(outcome.before).filter(Boolean).join(", ") : "new"] : []),
  ]);
  const headings = ["CASE", "RESULT", "PASSED", "TIME", "COST", ...(hasBaseline ? ["BASELINE"] : [])];
  const counts = new Map<string, number>();
  for (const { verdict } of outcomes) counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
  const tally = [...counts].map(([verdict, count]) => `${count} ${verdict}`).join(", ");
  const summary = `${counted(outcomes.length, "case")}: ${tally}.`;
  return [...details.map(printableLine), table(headings, rows), "", summary, ""].join("\n");
}

function cellsOf({ passed, runs, ms, cost }: Score): string[] {
  return [`${passed}/${runs}`, ms < 1000 ? `${ms}ms` : `${(ms / 1000).toFixed(1)}s`, costText(cost)];
}

function costText(cost: Cost): string {
  const digits = (unit: string): number => (unit === "tokens" ? 0 : 6);
  return Object.entries(cost)
    .map(([unit, amount]) => `${Number(amount.toFixed(digits(unit)))} ${unit}`)
    .join(", ");
}
