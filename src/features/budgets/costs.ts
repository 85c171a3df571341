/** Tracks a task's cost, and fails a task that goes over its budget. */

import type { TaskRecord } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { finish } from "../../engine/transitions/lifecycle.ts";
import { setStatus } from "../../engine/transitions/status.ts";
import type { Cost } from "../../protocol/delegation.ts";
import { overrun, plus } from "../../protocol/delegation.ts";

/** Agents beyond this number share one entry, so that the record stays small. */
const MAX_PAID_AGENTS = 16;

interface Costs {
  /** The task's own cost plus its children's. */
  total?: Cost;
  own?: Cost;
  /** What children on other servers have cost, by the name of their agent. */
  paid?: { agent: string; cost: Cost }[];
  /** How many `cost` calls outside steps have been counted, so that a replay skips them. */
  calls?: number;
  /** What running attempts will have cost if they are cut short, by a random id. */
  estimates?: Record<string, Cost>;
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    costs?: Readonly<Costs>;
  }
}

declare module "../../engine/observations.ts" {
  interface Observations {
    /** The task's own code reported a cost. */
    spent: { cost: Cost };
    /** A child on another server reported a cost. */
    paid: { cost: Cost };
  }
}

export function costOf({ features }: Pick<TaskRecord, "features">): Cost | undefined {
  return features.costs?.total;
}

export function updateCosts({ task: { features } }: Transaction, changes: Costs): void {
  features.costs = { ...features.costs, ...changes };
}

/** Adds a cost that the task's own code reports. */
export function spend(tx: Transaction, cost: Cost): void {
  tx.observations.push({ kind: "spent", cost });
  updateCosts(tx, { own: plus(tx.task.features.costs?.own ?? {}, cost) });
  addCost(tx, cost);
}

export function setEstimate(tx: Transaction, id: string, cost: Cost | undefined): void {
  const { [id]: _, ...others } = tx.task.features.costs?.estimates ?? {};
  updateCosts(tx, { estimates: cost ? { ...others, [id]: cost } : others });
}

/** Counts the estimates of the attempts that were cut short. */
export function spendEstimates(tx: Transaction, wasCut: (id: string) => boolean): void {
  for (const id of Object.keys(tx.current.features.costs?.estimates ?? {})) {
    // One may have ended the task, which counts the rest.
    const cost = tx.current.features.costs?.estimates?.[id];
    if (!cost || !wasCut(id)) continue;
    setEstimate(tx, id, undefined);
    spend(tx, cost);
  }
}

/** Adds a cost that a child reports. `remoteAgent` names its agent, unless that is in this server. */
export function pay(tx: Transaction, remoteAgent: string | undefined, cost: Cost): void {
  if (remoteAgent !== undefined && !isFree(cost)) {
    tx.observations.push({ kind: "paid", cost });
    const paid = tx.task.features.costs?.paid ?? [];
    const known = paid.some(({ agent }) => agent === remoteAgent);
    const agent = known || paid.length < MAX_PAID_AGENTS ? remoteAgent : "Others";
    const before = paid.find((one) => one.agent === agent);
    updateCosts(tx, {
      paid: [...paid.filter((one) => one !== before), { agent, cost: plus(before?.cost ?? {}, cost) }],
    });
  }
  addCost(tx, cost);
}

function isFree(cost: Cost): boolean {
  return Object.values(cost).every((amount) => amount === 0);
}

/** Adds to the task's total, and ends a task that is then over its budget. */
function addCost(tx: Transaction, cost: Cost): void {
  const { task } = tx;
  if (isFree(cost)) return;
  const total = plus(costOf(task) ?? {}, cost);
  updateCosts(tx, { total });
  if (task.finishedAt !== undefined) return;
  const over = overrun(total, task.chain?.budget);
  if (over) {
    const parts = [{ text: `The task was stopped: ${over}.` }];
    finish(tx, "TASK_STATE_FAILED", { parts, messageMetadata: { code: "BUDGET_EXCEEDED" } });
  } else if (task.chain?.parent && tx.state === "TASK_STATE_WORKING") {
    // Every status carries the total. Repeating the status lets the parent enforce its budget at once.
    const { parts, messageId, metadata: messageMetadata } = task.status.message ?? {};
    setStatus(tx, "TASK_STATE_WORKING", { parts, messageId, messageMetadata });
  }
}
