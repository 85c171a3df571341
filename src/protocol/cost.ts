import { reportedCost } from "./delegation.ts";
import type { Task } from "./types.ts";

/** Formats a task's cost, such as "0.012 USD, 3400 tokens". Empty if the agent reports none. */
export function describeCost({ metadata, status }: Task): string {
  const cost = reportedCost(metadata) ?? reportedCost(status.message?.metadata) ?? {};
  const digits = { useGrouping: false, maximumFractionDigits: 9 };
  return Object.entries(cost)
    .map(([unit, amount]) => `${amount.toLocaleString("en", digits)} ${unit}`)
    .join(", ");
}
