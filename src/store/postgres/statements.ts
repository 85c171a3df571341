/** Translates the SQL that both databases share to PostgreSQL. */

import pg from "pg";
import sql, { empty, raw } from "sql-template-tag";
import type { BulkStatement, RowWrite } from "../../engine/storage.ts";
import type { Dialect } from "../database.ts";
import type { RowWrites } from "../row-writes.ts";
import { columnsIn } from "../schema.ts";

export const POSTGRES_DIALECT: Dialect = {
  indexedBy: () => empty,
  anyOf: (values) => sql`= ANY (${values}::text[])`,
  // With `=`, the planner scans by id and expects an early match, though all matches may be old.
  leads: (column, value) => sql`${raw(column)} BETWEEN ${value} AND ${value}`,
  contains: (column, text) => sql`strpos(${raw(column)}, ${text}) > 0`,
  forUpdate: raw("FOR UPDATE"),
};

const numbers = new Map<BulkStatement, number>();
/** Caches the SQL text, keyed by the numbers of its bulk statements. */
const texts = new Map<string, string>();

/**
 * One prepared statement for each phase. Each column is one array, so the text does not depend on the number of rows.
 * If a checked statement affects too few rows, the whole fails as a conflict.
 */
export function queriesOf(rows: RowWrites): pg.QueryConfig[] {
  const phases = new Map<number, [BulkStatement, RowWrite[1][]][]>();
  for (const one of rows.statements) {
    const [statement] = one;
    if (!numbers.has(statement)) numbers.set(statement, numbers.size);
    phases.set(statement.phase ?? 0, [...(phases.get(statement.phase ?? 0) ?? []), one]);
  }
  return Array.from(phases.values(), (phase) => {
    phase.sort(([a], [b]) => (numbers.get(a) ?? 0) - (numbers.get(b) ?? 0));
    const name = phase.map(([statement]) => numbers.get(statement)?.toString(36)).join();
    const text = texts.get(name) ?? textOf(phase.map(([statement]) => statement));
    texts.set(name, text);
    return { name, text, values: phase.flatMap(([statement, given]) => arraysOf(statement, given)) };
  });
}

function arraysOf({ checked, columns }: BulkStatement, rows: RowWrite[1][]): unknown[] {
  // Every replica then locks the rows in one order, which avoids deadlocks.
  if (checked) rows.sort((a, b) => (String(a[0]) < String(b[0]) ? -1 : 1));
  return columnsIn(columns).map(({ type }, column) => {
    const values = rows.map((row) => row[column]);
    return type === "text" ? binaryTextArray(values as (string | null)[]) : `{${values.map(String)}}`;
  });
}

/** In the text format, the driver would escape every quote of the JSON, and the server would unescape it. */
function binaryTextArray(values: (string | null)[]): Buffer {
  const header = [1, 1, pg.types.builtins.TEXT, values.length, 1]; // dimensions, has nulls, type, length, first index
  let size = 4 * (header.length + values.length);
  for (const value of values) size += Buffer.byteLength(value ?? "");
  const array = Buffer.allocUnsafe(size);
  let at = 0;
  for (const word of header) at = array.writeInt32BE(word, at);
  for (const value of values) {
    const length = value === null ? 0 : array.write(value, at + 4);
    at = array.writeInt32BE(value === null ? -1 : length, at) + length;
  }
  return array;
}

function textOf(statements: BulkStatement[]): string {
  let parameters = 0;
  const checks: string[] = [];
  const parts = statements.map(({ columns: declared, sql: text, checked }, index) => {
    const columns = columnsIn(declared);
    if (checked)
      checks.push(`(SELECT count(*) FROM s${index}) = cardinality($${parameters + 1}::${columns[0]?.type}[])`);
    const given = `unnest(${columns.map(({ type }) => `$${++parameters}::${type}[]`)}) AS given (${columns.map(({ name }) => name)})`;
    const returning = checked && !text.startsWith("SELECT") ? " RETURNING 1" : "";
    return `s${index} AS (${text.replace(/(FROM|USING) given\b/, (_, word) => `${word} ${given}`)}${returning})`;
  });
  return `WITH ${parts.join(", ")} SELECT fail_unless(${checks.join(" AND ") || "true"})`;
}

/** Writes the rows inside a transaction that the caller has begun. */
export async function writeRows(client: pg.ClientBase, rows: RowWrites): Promise<void> {
  for (const query of queriesOf(rows)) await client.query(query);
}
