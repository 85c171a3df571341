/** Which of the matching tasks an action applies to. */

import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import type { Dialect } from "../../store/database.ts";
import type { BulkAction } from "../list-views.ts";
import { matching, type Selection } from "../task-query.ts";

/**
 * Selects the columns `task_id`, `webhook_key`, `agent` and `mark`. Only a process that serves `agent` can act, and any can if
 * it is null. `mark` is the task's version, or the time at which the webhook was given up. `resumable` names the agents whose
 * tasks can be resumed.
 */
export function targetsOf(dialect: Dialect, action: BulkAction, selection: Selection, resumable: string[]): Sql {
  const among = (more: Selection): Sql => {
    const conflicts = Object.entries(more).some(([name, value]) => {
      const given = selection[name as keyof Selection];
      return given !== undefined && given !== value;
    });
    return matching(dialect, conflicts ? { ids: [] } : { ...selection, ...more }, "id");
  };
  const tasksOf = (ids: Sql, condition: Sql, agent: Sql = sql`CAST(NULL AS text)`): Sql =>
    sql`SELECT tasks.id AS task_id, '' AS webhook_key, ${agent} AS agent, version AS mark
      FROM (${ids}) found CROSS JOIN tasks WHERE tasks.id = found.id AND ${condition}`;
  switch (action) {
    case "resume": {
      // A child that is resumed alone has no parent to report to, so its chain is resumed at the top.
      const chains = sql`WITH RECURSIVE chain (id) AS (SELECT id FROM (${among({ resumed: false })}) failed
        UNION SELECT parent_id FROM chain CROSS JOIN tasks WHERE tasks.id = chain.id AND parent_id IS NOT NULL) SELECT id FROM chain`;
      const isOpen = sql`parent_id IS NULL AND cause_key IS NOT NULL AND resumed = 0 AND agent ${dialect.anyOf(resumable)}`;
      return tasksOf(chains, isOpen, sql`agent`);
    }
    case "cancel":
      return tasksOf(among({ unfinished: true }), sql`true`);
    case "release":
    case "fail":
      return tasksOf(among({ held: true }), sql`true`);
    case "retry-webhook":
      return sql`SELECT task_id, webhook_key, CAST(NULL AS text) AS agent, dead_at AS mark FROM webhooks
        WHERE dead_at IS NOT NULL AND task_id IN (${among({})})`;
  }
}
