/** Counts the tasks that match a filter: by state, and the failed ones by cause. */

import sql, { join as joinSql } from "sql-template-tag";
import type { TaskState } from "../protocol/types.ts";
import type { Database } from "../store/database.ts";
import type { Failures, Totals } from "./list-views.ts";
import type { Overview } from "./queries.ts";
import { type Filter, searchFor } from "./search.ts";
import { causeText, iso } from "./summaries.ts";
import { sourcesOf } from "./task-query.ts";

const MAX_CAUSES = 50;

export async function readTotals(db: Database, overview: Overview, filter: Filter): Promise<Totals> {
  const counts = sourcesOf(db.dialect, await searchFor(overview, filter)).map(
    (from) => sql`SELECT state, count(*) AS count ${from} GROUP BY state`,
  );
  const totals: Totals = { total: 0, states: {} };
  for (const { state, count } of await db.all<{ state: TaskState; count: number }>(joinSql(counts, " UNION ALL "))) {
    totals.states[state] = (totals.states[state] ?? 0) + count;
    totals.total += count;
  }
  return totals;
}

interface CauseRow {
  key: string;
  count: number;
  resumed: number;
  first: number;
  last: number;
  latest: string;
  causes: number;
}

export async function readFailures(db: Database, overview: Overview, filter: Filter): Promise<Failures> {
  const selection = await searchFor(overview, filter);
  const [from = sql``] = sourcesOf(db.dialect, { ...selection, failed: true });
  const rows = await db.all<CauseRow>(sql`SELECT cause_key AS key, count(*) AS count, sum(resumed) AS resumed,
      min(finished_at) AS first, max(finished_at) AS last, max(id) AS latest, count(*) OVER () AS causes
    ${from} GROUP BY cause_key ORDER BY count(*) - sum(resumed) DESC, max(id) DESC LIMIT ${MAX_CAUSES}`);
  const examples = await overview.tasks({ ids: rows.map(({ latest }) => latest), limit: MAX_CAUSES });
  const origins = await overview.origins(examples);
  const causes = rows.flatMap(({ key, count, resumed, first, last, latest }) => {
    const task = examples.find(({ id }) => id === latest);
    if (!task) return [];
    const times = { firstAt: iso(first), lastAt: iso(last) };
    // The children of such a group may have failed for different causes, so the latest one's would mislead.
    const child = origins.get(latest)?.agent;
    const text = child
      ? `An error in ${child}, or in another child. Those have groups of their own.`
      : (causeText(task) ?? "");
    return { cause: key, agent: task.agent, text, count, notResumed: count - resumed, ...times, latestTaskId: latest };
  });
  return { causes, total: rows[0]?.causes ?? 0 };
}
