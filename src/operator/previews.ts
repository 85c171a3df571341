/** What a list shows of a task that is not in its record: the start of its input, and how many children it has. */

import sql from "sql-template-tag";
import type { Start } from "../engine/records/journal.ts";
import { textIn } from "../engine/transitions/audit.ts";
import type { Database } from "../store/database.ts";
import { excerptOf } from "./summaries.ts";

/** Only this much of a journal's first entry is read, so that large inputs do not slow the list. */
const MAX_READ = 4096;
const FIRST_TEXT = /"parts":\[\{"text":("(?:[^"\\]|\\u[\da-f]{4}|\\[^u])*)/;

/** By task id. A task that resumes another has the input of the first. */
export async function inputsOf(db: Database, ids: string[]): Promise<Map<string, string>> {
  const rows = await db.all<{ id: string; json: string }>(
    sql`SELECT task_id AS id, substr(body, 1, CAST(${MAX_READ} AS integer)) AS json FROM journal WHERE task_id ${db.dialect.anyOf(ids)} AND position = 0`,
  );
  const inputs = new Map<string, string>();
  for (const { id, json } of rows) {
    const text = inputIn(json);
    if (text) inputs.set(id, excerptOf(text));
  }
  return inputs;
}

/** The JSON may be cut short, or damaged. */
function inputIn(json: string): string | undefined {
  try {
    if (json.length < MAX_READ) return textIn((JSON.parse(json).value as Start).message.parts);
    const start = FIRST_TEXT.exec(json)?.[1];
    return start && JSON.parse(`${start}"`);
  } catch {
    return undefined;
  }
}

/** By task id, the number of its children in this store. */
export async function childCountsOf(db: Database, ids: string[]): Promise<Map<string, number>> {
  const { anyOf, indexedBy } = db.dialect;
  const rows = await db.all<{ id: string; count: number }>(sql`SELECT parent_id AS id, count(*) AS count
    FROM tasks ${indexedBy("tasks_of_parent")} WHERE parent_id IS NOT NULL AND parent_id ${anyOf(ids)} GROUP BY parent_id`);
  return new Map(rows.map(({ id, count }) => [id, count]));
}
