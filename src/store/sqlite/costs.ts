/** What each task has cost, in rows that can be added up by tenant. */
import type { Cost } from "../../protocol/delegation.ts";
import { type Change, ownCosts } from "../store.ts";
import { toJson } from "./columns.ts";
import type { Database } from "./database.ts";

/** Its part of a task's change, inside the transaction. */
export function writeCosts(db: Database, { task, spentAt }: Change): void {
  if (spentAt === undefined) return;
  const sql = "INSERT OR REPLACE INTO costs (task_id, unit, tenant, at, amount) VALUES (?, ?, ?, ?, ?)";
  for (const [unit, amount] of ownCosts(task)) db.run(sql, task.id, unit, toJson(task.caller.tenant), spentAt, amount);
}

export function sumCosts(db: Database, tenant: string, since: number): Cost {
  const sql = "SELECT unit, total(amount) AS amount FROM costs WHERE tenant = ? AND at > ? GROUP BY unit";
  const sums = db.all<{ unit: string; amount: number }>(sql, toJson(tenant), since);
  return Object.fromEntries(sums.map(({ unit, amount }) => [unit, amount]));
}
