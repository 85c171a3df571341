/** The table `memory`, which has a row for each key of a context. The store deletes them with the context's tasks. */
import sql, { type Sql } from "sql-template-tag";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { BulkStatement, RowWrite } from "../../engine/storage.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { type Json, quote, tryParseJson } from "../../protocol/json.ts";
import type { Queries } from "../../store/database.ts";
import { keyOf, ownerKey } from "../../store/keys.ts";
import { TABLES, upsertInto } from "../../store/schema.ts";

type Context = Pick<TaskRecord, "agent" | "caller" | "contextId">;

/** A deletion is a write of no value, so that the writes of one batch keep their order. */
const PUT = upsertInto("memory");
const DROP_IF_DELETED: BulkStatement = {
  phase: 1,
  keyLength: 3,
  columns: TABLES.memory[1].replace(", value text", ""),
  sql: `DELETE FROM memory USING given WHERE memory.context_key = given.context_key AND memory.owner_key = given.owner_key
    AND memory.key = given.key AND memory.value = ''`,
};

/** `undefined` deletes the key. */
export function putValue(context: Context, key: string, value: Json | undefined): RowWrite[] {
  const where = [keyOf(context.contextId), ownerKey(context), JSON.stringify(key)];
  const put: RowWrite = [PUT, [...where, value === undefined ? "" : JSON.stringify(value)]];
  return value === undefined ? [put, [DROP_IF_DELETED, where]] : [put];
}

export async function readValue(db: Queries, context: Context, key: string): Promise<Json | undefined> {
  const [row] = await db.all<{ value: string }>(sql`SELECT value ${rowsOf(context)} AND key = ${JSON.stringify(key)}`);
  return row && parse(key, row.value);
}

/** The `last` entries whose keys start with `prefix`, in order, up to `through`. Past `maxBytes` the first are left out. */
export async function readEntries(
  db: Queries,
  context: Context,
  { prefix, through, last, maxBytes }: { prefix: string; through?: string; last: number; maxBytes: number },
): Promise<[string, Json][]> {
  const start = JSON.stringify(prefix).slice(0, -1);
  const end = through === undefined ? `${start}\u{10FFFF}` : JSON.stringify(through);
  const sizes = sql`SELECT key, octet_length(value) AS size ${rowsOf(context)}
    AND key >= ${start} AND key <= ${end} ORDER BY key DESC LIMIT ${last}`;
  const fitting = sql`SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY key DESC) AS total FROM (${sizes}) sizes) totals
    WHERE total <= ${maxBytes}`;
  const rows = await db.all<{ key: string; value: string }>(
    sql`SELECT key, value ${rowsOf(context)} AND key IN (${fitting}) ORDER BY key`,
  );
  return rows.map(({ key, value }) => [JSON.parse(key), parse(JSON.parse(key), value)]);
}

function rowsOf(context: Context): Sql {
  return sql`FROM memory WHERE context_key = ${keyOf(context.contextId)} AND owner_key = ${ownerKey(context)}`;
}

function parse(key: string, text: string): Json {
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  throw new ErrandError("STORE_UNREADABLE", `The memory's value for ${quote(key)} is damaged. Set or delete that key.`);
}
