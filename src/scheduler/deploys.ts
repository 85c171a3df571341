/**
 * The table `deploys` has the versions that take new tasks, in the order in which they were first deployed. A version
 * keeps its place while its replicas restart. One that no worker has had for `ROLLBACK_GRACE` counts as rolled back,
 * and loses its row.
 */

import sql, { raw, type Sql } from "sql-template-tag";
import type { AgentVersion } from "../engine/scheduler.ts";
import type { Database, Queries } from "../store/database.ts";

const ROLLBACK_GRACE = raw("interval '5 minutes'");

interface Deploy extends AgentVersion {
  isMissing: boolean;
  /** It has been missing for the whole grace. */
  isOver: boolean;
}

/** Of each agent's versions, the one that takes new tasks. */
export function firstVersions(versions: readonly AgentVersion[]): AgentVersion[] {
  return versions.filter(({ agent }, at) => versions.findIndex((one) => one.agent === agent) === at);
}

/** The one that was deployed last comes last. */
export function readDeploys(db: Queries): Promise<Deploy[]> {
  return db.all(sql`SELECT agent, version, missing_since IS NOT NULL AS "isMissing",
      coalesce(missing_since < now() - ${ROLLBACK_GRACE}, false) AS "isOver"
    FROM deploys ORDER BY deployed_at, version`);
}

/**
 * Brings the table up to date, and resolves to its rows. `live` are the first versions of the live workers, and `added`
 * those that must have a row. It writes only if something has changed.
 */
export async function updateDeploys(
  db: Database,
  live: readonly AgentVersion[],
  added: readonly AgentVersion[],
): Promise<Deploy[]> {
  const deploys = await readDeploys(db);
  const changes = [
    ...added
      .filter((one) => !deploys.some((deploy) => isSame(deploy, one)))
      .map(({ agent, version }) => sql`INSERT INTO deploys VALUES (${agent}, ${version}) ON CONFLICT DO NOTHING`),
    ...deploys.flatMap((deploy) => changeFor(deploy, live) ?? []),
  ];
  // A transaction each, so that two replicas cannot deadlock.
  for (const change of changes) await db.transaction(change);
  return changes.length > 0 ? readDeploys(db) : deploys;
}

function changeFor(deploy: Deploy, live: readonly AgentVersion[]): Sql | undefined {
  const row = sql`agent = ${deploy.agent} AND version = ${deploy.version}`;
  // While the agent has no worker at all, the grace does not run. So the order outlasts an outage.
  const workers = live.filter(({ agent }) => agent === deploy.agent);
  if (workers.length === 0 || workers.some((one) => isSame(one, deploy)))
    return deploy.isMissing ? sql`UPDATE deploys SET missing_since = NULL WHERE ${row}` : undefined;
  if (!deploy.isMissing) return sql`UPDATE deploys SET missing_since = now() WHERE ${row} AND missing_since IS NULL`;
  return deploy.isOver
    ? sql`DELETE FROM deploys WHERE ${row} AND missing_since < now() - ${ROLLBACK_GRACE}`
    : undefined;
}

export function isSame(a: AgentVersion, b: AgentVersion): boolean {
  return a.agent === b.agent && a.version === b.version;
}
