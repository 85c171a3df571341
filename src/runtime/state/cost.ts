import { type Cost, overrun, plus } from "../../protocol/delegation.ts";
import type { Hop } from "../../store/hop-records.ts";
import type { Draft } from "./draft.ts";
import { finish } from "./lifecycle.ts";
import { agentOf } from "./notes.ts";

/** Agents past this many are counted as one, so that the record stays small. */
const MOST_PAID = 16;

/** For what the task's own code reports. */
export function spend(draft: Draft, cost: Cost): void {
  draft.facts.push({ kind: "spent", cost });
  draft.task.ownCost = plus(draft.task.ownCost ?? {}, cost);
  addCost(draft, cost);
}

/** For what a child reports. */
export function pay(draft: Draft, hop: Hop, cost: Cost): void {
  if (!hop.local && !isFree(cost)) {
    draft.facts.push({ kind: "paid", cost });
    const { paid = [] } = draft.task;
    const known = paid.some(({ agent }) => agent === agentOf(hop));
    const agent = known || paid.length < MOST_PAID ? agentOf(hop) : "Others";
    const before = paid.find((one) => one.agent === agent);
    draft.task.paid = [...paid.filter((one) => one !== before), { agent, cost: plus(before?.cost ?? {}, cost) }];
  }
  addCost(draft, cost);
}

function isFree(cost: Cost): boolean {
  return Object.values(cost).every((amount) => amount === 0);
}

/** Adds to the task's total, and ends a task that is then over its budget. */
function addCost(draft: Draft, cost: Cost): void {
  const { task } = draft;
  if (isFree(cost)) return;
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
