/** What tasks have asked and delivered. It is counted from their audit logs, so a running task pays nothing for it. */

import sql from "sql-template-tag";
import { type AuditEntry, type AuditRow, LEVEL } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { tryParseJson } from "../protocol/json.ts";
import type { Database } from "../store/database.ts";
import type { Activity } from "./statistics-views.ts";

export const NO_ACTIVITY: Activity = { questions: 0, approvals: 0, approved: 0, declined: 0, artifactBytes: 0 };

/** By task id. */
export async function activitiesOf(db: Database, tasks: readonly TaskRecord[]): Promise<Map<string, Activity>> {
  const { anyOf, contains } = db.dialect;
  const rows = await db.all<{ id: string; json: string }>(sql`SELECT task_id AS id, body AS json FROM audit_log
    WHERE task_id ${anyOf(tasks.map(({ id }) => id))} AND level >= ${LEVEL.outline}
    AND (${contains("body", '"delivered"')} OR ${contains("body", '"asked"')} OR ${contains("body", '"settled"')}) ORDER BY task_id, version`);
  const entries = new Map<string, AuditEntry[]>(tasks.map(({ id }) => [id, []]));
  for (const { id, json } of rows) {
    // A damaged row must not take the charts of all other tasks with it.
    const row = tryParseJson(json) as Partial<AuditRow> | undefined;
    if (Array.isArray(row?.entries)) entries.get(id)?.push(...row.entries);
  }
  return new Map(tasks.map((task) => [task.id, activityOf(task, entries.get(task.id) ?? [])]));
}

/** Counts by id, because a question whose answer was refused is asked again, and an artifact can be replaced. */
function activityOf(task: TaskRecord, entries: readonly AuditEntry[]): Activity {
  const kinds = new Map<string, string>();
  const verdicts = new Map<string, boolean | undefined>();
  const sizes = new Map<string, number>();
  for (const entry of entries) {
    if (entry.kind === "asked") kinds.set(entry.id, entry.questionKind);
    else if (entry.kind === "settled") verdicts.set(entry.id, entry.approved);
    else if (entry.kind === "delivered") sizes.set(entry.id, entry.bytes);
  }
  const countOf = <Value>(map: Map<string, Value>, wanted: Value): number =>
    [...map.values()].filter((value) => value === wanted).length;
  const approvals = countOf(kinds, "approve");
  // What a stand-in relays has no entry. What a resumed task inherits was counted for the failed one.
  const relayed = sizes.size === 0 && task.resume?.from === undefined ? task.artifactBytes : 0;
  return {
    questions: kinds.size - approvals,
    approvals,
    approved: countOf(verdicts, true),
    declined: countOf(verdicts, false),
    artifactBytes: [...sizes.values()].reduce((sum, bytes) => sum + bytes, relayed),
  };
}
