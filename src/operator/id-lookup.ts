/** Finds tasks by the ids that are kept as hashes. It reads indexes, and no record. */

import sql, { join as joinSql, raw } from "sql-template-tag";
import { validate as isUuid } from "uuid";
import type { Database } from "../store/database.ts";
import { SHORT_ID } from "../store/schema.ts";
import { idHash, UNLISTED } from "../store/search-keys.ts";
import { sourcesOf } from "./task-query.ts";

export interface Wanted {
  /** The texts that may be a message's id. */
  messageIds: readonly string[];
  /** The last 8 characters of a task's id. */
  shortId?: string;
  traceId?: string;
  /** The id of a request, a parent task or an open question, or an error's reference. */
  other: string;
}

/** The ids of the tasks that match in each way. */
export interface Found {
  byMessage(messageId: string): string[];
  byShortId: string[];
  byOther: string[];
  byTrace: string[];
}

interface Row {
  id: string;
  message: number;
  isOther: number;
  trace: number | null;
  status: number | null;
}

export async function lookUp(db: Database, { messageIds, shortId, traceId, other }: Wanted): Promise<Found> {
  const hash = idHash(other);
  const isOther = sql`request_hash = ${hash} OR parent_hash = ${hash} OR status_hash = ${hash}`;
  const traceHash = traceId === undefined ? undefined : idHash(traceId);
  const matches = [
    ...messageIds.map((text) => sql`message_hash = ${idHash(text)}`),
    isOther,
    sql`status_hash = ${UNLISTED}`,
    ...(traceHash === undefined ? [] : [sql`trace_hash = ${traceHash}`]),
    ...(shortId === undefined ? [] : [sql`${raw(SHORT_ID)} = ${shortId}`]),
  ];
  const selects = sourcesOf(db.dialect, {}).map(
    (from) => sql`SELECT id, message_hash AS message, status_hash AS status, trace_hash AS trace,
      CASE WHEN ${isOther} THEN 1 ELSE 0 END AS "isOther"
      ${from} AND (${joinSql(matches, " OR ")})`,
  );
  const rows = await db.all<Row>(joinSql(selects, " UNION ALL "));
  const idsWhere = (test: (row: Row) => boolean): string[] => rows.filter(test).map(({ id }) => id);
  const unlisted = idsWhere(({ status, isOther }) => status === UNLISTED && !isOther);
  return {
    byMessage: (text) => idsWhere(({ message }) => message === idHash(text)),
    byShortId: idsWhere(({ id }) => id.slice(-8) === shortId),
    byTrace: idsWhere(({ trace }) => trace === traceHash),
    byOther: [...idsWhere(({ isOther }) => isOther === 1), ...(await mentioning(db, unlisted, other))],
  };
}

/** Reads the few tasks whose ids do not fit in one hash. Those ids are all UUIDs. */
async function mentioning(db: Database, ids: string[], text: string): Promise<string[]> {
  if (ids.length === 0 || !isUuid(text)) return [];
  const { anyOf, contains } = db.dialect;
  const rows = await db.all<{
    id: string;
  }>(sql`SELECT id FROM tasks WHERE id ${anyOf(ids)} AND (${contains("record", text)}
    OR EXISTS (SELECT 1 FROM task_rows WHERE task_id = tasks.id AND ${contains("body", text)}))`);
  return rows.map(({ id }) => id);
}
