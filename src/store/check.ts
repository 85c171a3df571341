/** Finds the rows that cannot be read. */

import sql, { empty, join, raw } from "sql-template-tag";
import type { Logger } from "../telemetry/log.ts";
import type { Queries } from "./database.ts";
import { decodeEvents } from "./event-rows.ts";
import type { Table } from "./schema.ts";
import { columnsIn, TABLES } from "./schema.ts";
import type { Store } from "./store.ts";
import { parseRecord } from "./task-rows.ts";

const PAGE_ROWS = 100;

type Row = Record<string, string | number | null>;

/** The first column of each of these tables is the id of a task, or of a direct reply. */
const TABLES_WITH_JSON = (Object.keys(TABLES) as Table[]).filter((table) =>
  /\b(body|record) text$/.test(TABLES[table][1]),
);

function isReadable(table: Table, row: Row): boolean {
  try {
    if (table === "tasks") parseRecord(row as Parameters<typeof parseRecord>[0]);
    else if (table === "events") decodeEvents(String(row.body), Number(row.seq));
    else JSON.parse(String(row.body ?? row.record));
    return true;
  } catch {
    return false;
  }
}

/** Yields the table and the primary key of each damaged row: in the whole store, or of one task. */
export async function* damagedRows(db: Queries, taskId?: string): AsyncGenerator<{ table: Table; key: unknown[] }> {
  for (const table of TABLES_WITH_JSON) {
    const [keyLength, columns] = TABLES[table];
    const names = columnsIn(columns)
      .slice(0, keyLength)
      .map(({ name }) => name);
    const ofTask = taskId === undefined ? sql`true` : sql`${raw(names[0] ?? "")} = ${taskId}`;
    for (let after: unknown[] | undefined, more = true; more; ) {
      const rest = after ? sql`AND (${raw(names.join())}) > (${join(after)})` : empty;
      const rows = await db.all<Row>(
        sql`SELECT * FROM ${raw(table)} WHERE ${ofTask} ${rest} ORDER BY ${raw(names.join())} LIMIT ${PAGE_ROWS}`,
      );
      for (const row of rows) {
        after = names.map((name) => row[name]);
        if (!isReadable(table, row)) yield { table, key: after };
      }
      more = rows.length === PAGE_ROWS;
    }
  }
}

/** Releases the tasks that were set aside and whose rows have been repaired. Call it before any work is looked for. */
export async function releaseRepaired({ db }: Store, log: Logger): Promise<void> {
  const taskIds: string[] = [];
  for (const { taskId } of await db.quarantine.list()) {
    if (!(await damagedRows(db, taskId).next()).done) taskIds.push(taskId);
    // On a full disk it stays set aside, and the server still starts.
    else await db.quarantine.release(taskId).catch(() => {});
  }
  if (taskIds.length > 0) log.warn({ taskIds }, "Tasks with damaged rows are set aside. Run: errand store check");
}
