/**
 * Who has been shown the start of a task's input in a list. The rows lie beside the task and not in its audit log, so that a list
 * writes no task. A preview never changes, so only the first time is kept for each operator.
 */
import sql from "sql-template-tag";
import { type Database, parsed } from "../store/database.ts";
import { keyOf } from "../store/keys.ts";
import type { Operator } from "./identity.ts";

export interface PreviewRead {
  at: number;
  operator: Operator;
}

/** Await it before the previews are sent, so that no read is missing from the audit. */
export async function recordPreviews(db: Database, ids: readonly string[], read: PreviewRead): Promise<void> {
  const { anyOf } = db.dialect;
  const key = keyOf([read.operator.name, read.operator.verified]);
  const known = await db.all<{ id: string }>(
    sql`SELECT task_id AS id FROM preview_reads WHERE task_id ${anyOf(ids)} AND operator_key = ${key}`,
  );
  const seen = new Set(known.map(({ id }) => id));
  const unseen = ids.filter((id) => !seen.has(id));
  if (unseen.length === 0) return;
  await db.transaction(sql`INSERT INTO preview_reads SELECT id, CAST(${key} AS text), CAST(${JSON.stringify(read)} AS text)
    FROM tasks WHERE id ${anyOf(unseen)} ORDER BY id ON CONFLICT DO NOTHING`);
}

/** The earliest first. */
export async function previewReadsOf(db: Database, id: string): Promise<PreviewRead[]> {
  const query = sql`SELECT task_id AS id, record AS json FROM preview_reads WHERE task_id = ${id}`;
  return (await parsed<PreviewRead>(db, "preview_reads", query)).sort((a, b) => a.at - b.at);
}
