/** The table `marks`, for the few numbers that the servers of a store keep for themselves. */

import sql, { type Sql } from "sql-template-tag";
import type { Database } from "./database.ts";
import { keyOf } from "./keys.ts";

type MarkName = readonly string[];

export async function readMark(db: Database, name: MarkName): Promise<number | undefined> {
  return (await db.all<{ value: number }>(sql`SELECT value FROM marks WHERE key = ${keyOf(name)}`))[0]?.value;
}

/** On PostgreSQL it also locks the mark until the transaction ends. */
export function setMark(name: MarkName, value: number): Sql {
  return sql`INSERT INTO marks VALUES (${keyOf(name)}, ${value}) ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
}
