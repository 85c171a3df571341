/**
 * The time up to which each schedule of an agent has run. Only its current schedules have a mark, so one that is new,
 * has changed or comes back has missed no tick.
 */

import sql from "sql-template-tag";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { PreparedSchedule } from "../../agent/schedules.ts";
import type { Database } from "../../store/database.ts";
import { keyOf } from "../../store/keys.ts";

/** The key is in two parts, so that all of an agent's marks can be found. */
function prefixOf({ id }: PreparedAgent): string {
  return `${keyOf(["schedule", id])} `;
}

function keyFor(agent: PreparedAgent, { name, cron, timezone }: PreparedSchedule): string {
  return prefixOf(agent) + keyOf([name, cron, timezone]);
}

/** Resolves to the marks in the order of `agent.schedules`, and deletes those of any other schedule of the agent. */
export async function currentMarks(db: Database, agent: PreparedAgent): Promise<(number | undefined)[]> {
  const prefix = prefixOf(agent);
  const rows = await db.all<{ key: string; value: number }>(
    sql`SELECT key, value FROM marks WHERE key >= ${prefix} AND key < ${`${prefix.trimEnd()}!`}`,
  );
  const keys = agent.schedules.map((schedule) => keyFor(agent, schedule));
  const stale = rows.map(({ key }) => key).filter((key) => !keys.includes(key));
  if (stale.length > 0) await db.transaction(sql`DELETE FROM marks WHERE key ${db.dialect.anyOf(stale)}`);
  return keys.map((key) => rows.find((row) => row.key === key)?.value);
}

export async function raiseMark(
  db: Database,
  agent: PreparedAgent,
  schedule: PreparedSchedule,
  at: number,
): Promise<void> {
  await db.transaction(sql`INSERT INTO marks VALUES (${keyFor(agent, schedule)}, ${at})
    ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE marks.value < excluded.value`);
}
