/** What all the tasks of one tenant may cost together. */
import { z } from "zod";
import type { Caller } from "../protocol/caller.ts";
import { type Cost, costSchema } from "../protocol/delegation.ts";
import { type Duration, formatDuration } from "../protocol/duration.ts";
import { A2AError } from "../protocol/errors.ts";
import { must, text } from "../protocol/fields.ts";
import * as option from "../protocol/options.ts";
import type { TaskRecord } from "../store/records.ts";
import type { Ledger } from "./ledger.ts";
import { finish } from "./state/lifecycle.ts";

/** What all the tasks of one tenant may cost together. */
export interface Allowance {
  budget: Cost;
  /** A task's whole cost counts for this long after it last rose. */
  per: Duration;
}

const allowanceSchema = option.object({ budget: costSchema, per: option.duration });
export const allowancesSchema = z.record(
  text,
  allowanceSchema,
  must("an object of tenants, each with a budget and a per"),
);

export type AllowanceSettings = z.output<typeof allowancesSchema>;

const RETRY_AFTER = 3_600_000;

/** The store adds the costs up, so replicas share an allowance and a restart forgets nothing of it. */
export class Allowances {
  readonly #ledger: Ledger;
  readonly #byTenant: Map<string, AllowanceSettings[string]>;

  constructor(ledger: Ledger, settings: AllowanceSettings = {}) {
    this.#ledger = ledger;
    this.#byTenant = new Map(Object.entries(settings));
  }

  /** Throws if the caller's tenant has nothing left to begin anything with. */
  async admit({ tenant }: Caller): Promise<void> {
    const why = await this.#breach(tenant, (spent, most) => spent >= most);
    if (!why) return;
    const retryAfter = Math.min(this.#byTenant.get(tenant)?.per ?? Infinity, RETRY_AFTER);
    const message = `No more can be begun: ${why}. Wait, or ask the operator for more.`;
    throw new A2AError("RATE_LIMITED", message, { retryAfter, metadata: { code: "BUDGET_EXCEEDED" } });
  }

  /** Fails the task if its tenant has gone over. It is for after the task's cost has risen, and before it begins a child. */
  async enforce({ id, caller }: TaskRecord): Promise<void> {
    const why = await this.#breach(caller.tenant, (spent, most) => spent > most);
    if (!why) return;
    const details = {
      parts: [{ text: `The task was stopped: ${why}.` }],
      messageMetadata: { code: "BUDGET_EXCEEDED" },
    };
    const cause = { reason: "Its parent's tenant was over its allowance." };
    await this.#ledger.apply(
      id,
      (draft) => draft.task.finishedAt === undefined && finish(draft, "TASK_STATE_FAILED", details, cause),
    );
  }

  async #breach(tenant: string, isOver: (spent: number, most: number) => boolean): Promise<string | undefined> {
    const allowance = this.#byTenant.get(tenant);
    if (!allowance) return undefined;
    const { budget, per } = allowance;
    const sums = await this.#ledger.store.spent(tenant, this.#ledger.now() - per);
    // Rounded, so that ten tenths are not over an allowance of one.
    const spent = (unit: string): number => Number((sums[unit] ?? 0).toPrecision(12));
    const [unit, most] = Object.entries(budget).find(([one, limit]) => isOver(spent(one), limit)) ?? [];
    return unit && `the tenant has spent ${spent(unit)} ${unit} of an allowance of ${most} in ${formatDuration(per)}`;
  }
}
