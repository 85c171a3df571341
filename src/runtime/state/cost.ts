import { type Cost, overrun, plus } from "../../protocol/delegation.ts";
import type { Draft } from "./draft.ts";
import { finish } from "./lifecycle.ts";

/** For what the task's own code reports. */
export function spend(draft: Draft, cost: Cost): void {
  draft.facts.push({ kind: "spent", cost });
  addCost(draft, cost);
}

/** Adds to the task's total, and ends a task that is then over its budget. */
export function addCost(draft: Draft, cost: Cost): void {
  const { task } = draft;
  if (Object.values(cost).every((amount) => amount === 0)) return;
  task.cost = plus(task.cost ?? {}, cost);
  if (task.finishedAt !== undefined) return;
  const over = overrun(task.cost, task.chain?.budget);
  if (over) {
    const parts = [{ text: `The task was stopped: ${over}.` }];
    finish(draft, "TASK_STATE_FAILED", { parts, messageMetadata: { code: "BUDGET_EXCEEDED" } });
  } else if (task.chain?.parent && draft.state === "TASK_STATE_WORKING") {
    // Every status carries the total. A parent has a budget to keep, so it gets the same status again at once.
    const { parts, messageId, metadata: messageMetadata } = task.status.message ?? {};
    draft.setStatus("TASK_STATE_WORKING", { parts, messageId, messageMetadata });
  }
}
