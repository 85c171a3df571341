/** Finds the tasks that have not ended, by the version of their agent. */

import sql, { raw } from "sql-template-tag";
import type { AgentVersion } from "../engine/scheduler.ts";
import type { Database } from "./database.ts";
import { isNotDamaged } from "./quarantine.ts";

const IS_PAUSED = raw("ready_at IS NULL AND finished_at IS NULL");

export function openTasksByVersion(db: Database): Promise<(AgentVersion & { tasks: number })[]> {
  const { indexedBy } = db.dialect;
  return db.all(sql`SELECT agent, version_key AS version, CAST(sum(tasks) AS bigint) AS tasks FROM (
      SELECT agent, version_key, count(*) AS tasks FROM tasks ${indexedBy("tasks_paused")} WHERE ${IS_PAUSED} GROUP BY agent, version_key
      UNION ALL
      SELECT agent, version_key, 1 FROM tasks ${indexedBy("tasks_ready")} WHERE ready_at IS NOT NULL
    ) open GROUP BY agent, version_key ORDER BY agent, version_key`);
}

/** Yields their ids, a page at a time. */
export async function* pausedTasks(
  db: Database,
  { agent, version }: AgentVersion,
  limit: number,
): AsyncGenerator<string[]> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string }[] = await db.all(sql`SELECT id FROM tasks ${db.dialect.indexedBy("tasks_paused")}
      WHERE ${IS_PAUSED} AND agent = ${agent} AND version_key = ${version} AND id > ${after} AND ${isNotDamaged("tasks.id")}
      ORDER BY id LIMIT ${limit}`);
    if (rows.length > 0) yield rows.map(({ id }) => id);
    after = rows[limit - 1]?.id;
  }
}
