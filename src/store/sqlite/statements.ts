/** From the SQL that both databases share to SQLite's own. */

import type { Sql } from "sql-template-tag";
import sql, { empty, raw } from "sql-template-tag";
import type { BulkStatement } from "../../engine/storage.ts";
import type { Dialect } from "../database.ts";
import type { RowWrites } from "../row-writes.ts";
import { columnsIn } from "../schema.ts";
import type { SqlValue, Statement } from "./connection.ts";

export const SQLITE_DIALECT: Dialect = {
  indexedBy: (index) => raw(`INDEXED BY ${index}`),
  anyOf: (values) => sql`IN (SELECT value FROM json_each(${JSON.stringify(values)}))`,
  leads: (column, value) => sql`${raw(column)} = ${value}`,
  contains: (column, text) => sql`instr(${raw(column)}, ${text}) > 0`,
  forUpdate: empty,
  countsTable: raw("task_counts"),
};

const translations = new WeakMap<BulkStatement, string>();

/** A bulk statement runs once for each row, with that row's values as its parameters. */
export function statementsOf(rows: RowWrites): Statement[] {
  return rows.statements.map(([statement, given]) => {
    const text = translations.get(statement) ?? translate(statement);
    const values: SqlValue[] = [];
    for (const row of given) values.push(...row);
    return { sql: text, values, width: given[0]?.length, checked: statement.checked };
  });
}

export function statementOf(query: Sql): Statement {
  return { sql: query.sql, values: query.values as SqlValue[] };
}

function translate(statement: BulkStatement): string {
  const names = columnsIn(statement.columns).map(({ name }) => name);
  const text = statement.sql
    .replace("SELECT given.* FROM given", `VALUES (${names.map((name) => `given.${name}`)})`)
    .replace(/\s(FROM|USING) given\b/, "")
    .replace(/\bgiven\.(\w+)/g, (_, name: string) => `?${names.indexOf(name) + 1}`);
  translations.set(statement, text);
  return text;
}
