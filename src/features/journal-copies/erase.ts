/** Erases what the other tasks of a context have copied from its memory and its conversation. */
import sql, { type Sql } from "sql-template-tag";
import type { AuditRow } from "../../engine/records/audit.ts";
import type { JournalEntry } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { readKey } from "../../engine/run/keys.ts";
import { tryParseJson } from "../../protocol/json.ts";
import type { Database } from "../../store/database.ts";
import { keyOf, ownerKey } from "../../store/keys.ts";

/** A copy of a conversation may have several megabytes. */
const PAGE_ROWS = 16;

/** A child that was canceled or has rejected its task may still be resumed. */
const IS_NEVER_REPLAYED = sql`(state = 'TASK_STATE_COMPLETED'
  OR state IN ('TASK_STATE_CANCELED', 'TASK_STATE_REJECTED') AND parent_hash IS NULL)`;

/**
 * Call it before `erased` is deleted, so that an erasure which is cut short and repeated still finds the context. A task
 * that may be replayed keeps its reads, as its replay must get the same values.
 */
export async function eraseCopies(db: Database, erased: TaskRecord): Promise<void> {
  const { contains, indexedBy } = db.dialect;
  const others = await db.all<{ id: string; isOver: number; resumed: string | null }>(sql`
    SELECT id, CASE WHEN ${IS_NEVER_REPLAYED} THEN 1 ELSE 0 END AS "isOver",
      CASE WHEN resumed = 1 THEN record END AS resumed FROM tasks ${indexedBy("tasks_by_context")}
    WHERE context_key = ${keyOf(erased.contextId)} AND owner_key = ${ownerKey(erased)} AND id <> ${erased.id}`);
  const hasValue = contains("body", '"value":');
  const isRead = sql`(${contains("body", '"key":"memory:')} OR ${contains("body", '"key":"conversation:')})`;
  const isWrite = contains("body", '"kind":"remembered"');
  for (const { id, isOver, resumed } of others) {
    if (isOver || hasSuccessor(resumed)) await rewrite(db, "journal", id, sql`${hasValue} AND ${isRead}`, withoutRead);
    await rewrite(db, "audit_log", id, sql`${hasValue} AND ${isWrite}`, withoutWrites);
  }
}

/** The column `resumed` is also set for a task that was only run again, which can still be resumed. */
function hasSuccessor(record: string | null): boolean {
  return (tryParseJson(record ?? "") as Partial<TaskRecord> | undefined)?.resume?.as !== undefined;
}

function withoutRead(entry: JournalEntry): JournalEntry {
  const isCopy = ["memory", "conversation"].includes(readKey(entry.key).kind) && entry.value !== undefined;
  return isCopy ? { ...entry, value: undefined, dropped: "erased" } : entry;
}

/** The audit log has the start of each value that the task wrote to the memory. */
function withoutWrites(row: AuditRow): AuditRow {
  return {
    ...row,
    entries: row.entries.map((one) => (one.kind === "remembered" ? { ...one, value: undefined } : one)),
  };
}

/** Changes the body of each of the task's rows that meets `condition`. A damaged row is left as it is. */
async function rewrite<Body>(
  db: Database,
  table: "journal" | "audit_log",
  taskId: string,
  condition: Sql,
  change: (body: Body) => Body,
): Promise<void> {
  const [name, order] = table === "journal" ? [sql`journal`, sql`position`] : [sql`audit_log`, sql`version`];
  for (let after: number | undefined = -1; after !== undefined; ) {
    const rows: { place: number; body: string }[] = await db.all(sql`SELECT ${order} AS place, body FROM ${name}
      WHERE task_id = ${taskId} AND ${order} > ${after} AND ${condition} ORDER BY ${order} LIMIT ${PAGE_ROWS}`);
    const updates = rows.flatMap(({ place, body }) => {
      const stored = tryParseJson(body) as Body | undefined;
      const changed = stored ? JSON.stringify(change(stored)) : body;
      return changed === body
        ? []
        : sql`UPDATE ${name} SET body = ${changed} WHERE task_id = ${taskId} AND ${order} = ${place}`;
    });
    if (updates.length > 0) await db.transaction(...updates, ...db.markForScrub("erased"));
    after = rows[PAGE_ROWS - 1]?.place;
  }
}
