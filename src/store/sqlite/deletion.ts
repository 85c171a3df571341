/** Each of these runs inside a transaction. */
import { PRUNE_BATCH } from "../store.ts";
import { LAST_PLACE, PLACES } from "./columns.ts";
import type { Database, SqlValue } from "./database.ts";

/** Deletes the tasks that `where` picks, with all that is theirs, and returns their ids. */
export function deleteTasks(db: Database, where: string, ...values: SqlValue[]): string[] {
  const tasks = db.all<{ number: number; id: string }>(`SELECT number, id FROM tasks WHERE ${where}`, ...values);
  for (const { number, id } of tasks) {
    for (const table of ["events", "journal", "trail"])
      db.run(`DELETE FROM ${table} WHERE ${PLACES}`, number, 0, LAST_PLACE);
    for (const table of ["webhooks", "outbox", "secrets", "costs"])
      db.run(`DELETE FROM ${table} WHERE task_id = ?`, id);
    db.run("DELETE FROM tasks WHERE number = ?", number);
  }
  return tasks.map(({ id }) => id);
}

/** Returns how many of each kind it has deleted. */
export function deleteOld(
  db: Database,
  finishedBefore: number,
  now: number,
): Record<"tasks" | "replies" | "receipts", number> {
  const idle = "wake_at IS NULL AND NOT EXISTS (SELECT 1 FROM webhooks WHERE task_id = id AND due_at IS NOT NULL)";
  const some = (table: string, key: string, where: string, time: number): number =>
    db.run(
      `DELETE FROM ${table} WHERE ${key} IN (SELECT ${key} FROM ${table} WHERE ${where} LIMIT ${PRUNE_BATCH})`,
      time,
    );
  return {
    tasks: deleteTasks(db, `finished_at < ? AND ${idle} ORDER BY finished_at LIMIT ${PRUNE_BATCH}`, finishedBefore)
      .length,
    replies: some("replies", "id", "created_at < ?", finishedBefore),
    receipts: some("receipts", "key", "expires_at <= ?", now),
  };
}
