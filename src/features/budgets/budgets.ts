import { randomUUID } from "node:crypto";
import type { TaskContext } from "../../agent/task-context.ts";
import { currentScope } from "../../engine/error-scope.ts";
import type { Feature, OperationTools } from "../../engine/feature.ts";
import type { Cost } from "../../protocol/delegation.ts";
import { amount, DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { flag, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";
import { keyOf } from "../../store/keys.ts";
import { upsertInto } from "../../store/schema.ts";
import type { Allowances } from "./allowances.ts";
import { costOf, setEstimate, spend, spendEstimates, updateCosts } from "./costs.ts";

const entrySchema = option
  .object({
    amount: amount.optional(),
    currency: text.regex(/^[a-z]{3}$/i, 'must be a currency\'s code, such as "USD"').optional(),
    tokens: amount.optional(),
    estimate: flag.default(false),
  })
  .refine(({ amount: given, currency }) => given === undefined || currency !== undefined, {
    path: ["currency"],
    error: "is needed with an amount",
  });

export const PUT_COST = upsertInto("costs");

/** Adds `task.cost`, puts the total cost in every status event, and writes the cost rows that allowances sum. */
export function budgets(allowances: Allowances): Feature {
  return {
    operations: (tools) => ({ cost: costReporter(tools, allowances) }),
    onEnd: (tx) => spendEstimates(tx, () => true),
    beforeCommit(tx) {
      const { id, caller, chain } = tx.current;
      const cost = costOf(tx.current);
      if (!cost) return;
      for (const {
        update: { statusUpdate },
      } of tx.events) {
        if (statusUpdate) statusUpdate.metadata = { ...statusUpdate.metadata, [DELEGATION_EXTENSION]: { cost } };
      }
      // A child in this store is counted in its parent.
      if (cost === costOf(tx.before) || chain?.delegationId !== undefined) return;
      for (const [unit, total] of Object.entries(cost))
        tx.write(PUT_COST, id, unit, keyOf(caller.tenant), tx.now, total);
    },
  };
}

function costReporter({ run, checked }: OperationTools, allowances: Allowances): TaskContext["cost"] {
  const alreadyCounted = run.task.features.costs?.calls ?? 0;
  let calls = 0;
  /** The attempts of this run that have an estimate, by its id. */
  const estimating = new Map<string, { over: boolean }>();
  return (entry) => {
    const { cost, estimate } = checked(() => readCost(entry, run.attempt !== undefined));
    const { attempt } = run;
    const known = [...estimating].find(([, one]) => one === attempt)?.[0];
    const id = known ?? (estimate ? randomUUID() : undefined);
    if (id !== undefined && attempt && estimate) estimating.set(id, attempt);
    else if (id !== undefined) estimating.delete(id);
    for (const [other, { over }] of estimating) if (over) estimating.delete(other);
    const running = new Set(estimating.keys());
    const count = async (call?: number): Promise<void> => {
      await run.write((tx) => {
        if (call !== undefined) updateCosts(tx, { calls: call });
        if (id !== undefined) setEstimate(tx, id, estimate ? cost : undefined);
        if (!estimate) spend(tx, cost);
        spendEstimates(tx, (other) => !running.has(other));
      });
      await run.retryWhileUnavailable(() => allowances.enforce(run.task));
    };
    // A cost inside a step always counts, even if the attempt has timed out.
    if (run.attempt || currentScope()?.errorScope !== run) return count();
    const call = ++calls;
    // Awaited, so that a task over its budget begins nothing more. A replay waits at the same point.
    return run.read(async () => (call > alreadyCounted && !run.options.dry ? count(call) : undefined));
  };
}

function readCost(given: unknown, inStep: boolean): { cost: Cost; estimate: boolean } {
  const { amount: money, currency = "", tokens, estimate } = option.parse(entrySchema, given, "The cost");
  if (estimate && !inStep) throw new ErrandError("INVALID_OPTIONS", "A cost can be an estimate only inside a step.");
  return { cost: { ...(money && { [currency.toUpperCase()]: money }), ...(tokens && { tokens }) }, estimate };
}
