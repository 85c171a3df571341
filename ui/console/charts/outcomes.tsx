import type { ReactNode } from "react";
import type { TaskState } from "../../../src/protocol/types.ts";

type ByState = Partial<Record<TaskState, number>>;

/** In stacking order, from the bottom. `paint` is a colour from the styles' `[data-paint]`. */
export const OUTCOMES = [
  { state: "TASK_STATE_COMPLETED", label: "Completed", paint: "good" },
  { state: "TASK_STATE_CANCELED", label: "Canceled", paint: "queued" },
  { state: "TASK_STATE_REJECTED", label: "Rejected", paint: "waiting" },
  { state: "TASK_STATE_FAILED", label: "Failed", paint: "bad" },
] as const;

export function sum(numbers: readonly (number | undefined)[]): number {
  return numbers.reduce<number>((total, one) => total + (one ?? 0), 0);
}

export function totalOf(counts: ByState): number {
  return sum(Object.values(counts));
}

/** Never rounds to 0% or 100% unless that is exact. */
export function percent(part: number, whole: number): string {
  const rounded = Math.round((part / (whole || 1)) * 100);
  if (rounded === 0 && part > 0) return "<1%";
  return rounded === 100 && part < whole ? ">99%" : `${rounded}%`;
}

/** The highest first, without those that have none. */
export function ranked<Row>(rows: readonly Row[], by: (row: Row) => number): Row[] {
  return rows.filter((row) => by(row) > 0).sort((a, b) => by(b) - by(a));
}

/** A stacked bar, whose full width is `whole` tasks. */
export function OutcomeMeter({ ended, whole }: { ended: ByState; whole: number }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {OUTCOMES.filter(({ state }) => ended[state]).map(({ state, paint }) => (
        <span key={state} data-paint={paint} style={{ width: `${((ended[state] ?? 0) / whole) * 100}%` }} />
      ))}
    </span>
  );
}
