/** An allowance limits the total cost of one tenant's tasks. */

import sql from "sql-template-tag";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { TaskRepository } from "../../engine/repository/task-repository.ts";
import { finish } from "../../engine/transitions/lifecycle.ts";
import type { Caller } from "../../protocol/caller.ts";
import type { Cost } from "../../protocol/delegation.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Database } from "../../store/database.ts";
import { keyOf } from "../../store/keys.ts";
import type { AllowanceSettings } from "./settings.ts";

const MAX_RETRY_AFTER_MS = 3_600_000;

/** Enforces allowances. The store sums the costs, so an allowance holds across replicas and restarts. */
export class Allowances {
  readonly #tasks: TaskRepository;
  readonly #db: Database;
  readonly #byTenant: Map<string, AllowanceSettings[string]>;

  constructor(tasks: TaskRepository, db: Database, settings: AllowanceSettings = {}) {
    this.#tasks = tasks;
    this.#db = db;
    this.#byTenant = new Map(Object.entries(settings));
  }

  /** Throws if the caller's tenant has used up its allowance. */
  async admit({ tenant }: Caller): Promise<void> {
    const why = await this.#breach(tenant, (spent, max) => spent >= max);
    if (!why) return;
    const retryAfter = Math.min(this.#byTenant.get(tenant)?.per ?? Infinity, MAX_RETRY_AFTER_MS);
    const message = `No more can be begun: ${why}. Wait, or ask the operator for more.`;
    throw new A2AError("RATE_LIMITED", message, { retryAfter, metadata: { code: "BUDGET_EXCEEDED" } });
  }

  /** Fails the task if its tenant is over its allowance. Call it after a cost is added, and before starting a child. */
  async enforce({ id, caller }: TaskRecord): Promise<void> {
    const why = await this.#breach(caller.tenant, (spent, max) => spent > max);
    if (!why) return;
    const details = {
      parts: [{ text: `The task was stopped: ${why}.` }],
      messageMetadata: { code: "BUDGET_EXCEEDED" },
    };
    const cause = { reason: "Its parent's tenant was over its allowance." };
    await this.#tasks.apply(
      id,
      (tx) => tx.task.finishedAt === undefined && finish(tx, "TASK_STATE_FAILED", details, cause),
    );
  }

  async #breach(tenant: string, isOver: (spent: number, max: number) => boolean): Promise<string | undefined> {
    const allowance = this.#byTenant.get(tenant);
    if (!allowance) return undefined;
    const { budget, per } = allowance;
    const sums = await spentSince(this.#db, tenant, this.#tasks.now() - per);
    // Rounded, so that floating-point error cannot exceed an allowance.
    const spent = (unit: string): number => Number((sums[unit] ?? 0).toPrecision(12));
    const [unit, max] = Object.entries(budget).find(([one, limit]) => isOver(spent(one), limit)) ?? [];
    return unit && `the tenant has spent ${spent(unit)} ${unit} of an allowance of ${max} in ${formatDuration(per)}`;
  }
}

/** The total cost of the tenant's tasks whose cost has risen after `since`, including erased tasks. */
export async function spentSince(db: Database, tenant: string, since: number): Promise<Cost> {
  const sums = await db.all<{ unit: string; amount: number }>(
    sql`SELECT unit, sum(amount) AS amount FROM costs WHERE tenant_key = ${keyOf(tenant)} AND at > ${since} GROUP BY unit`,
  );
  return Object.fromEntries(sums.map(({ unit, amount }) => [unit, amount]));
}
