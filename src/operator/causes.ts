/** Why tasks have failed. A parent's status has only the reference of its child's error, so the error is read from that child. */

import sql from "sql-template-tag";
import type { TaskRecord } from "../engine/records/task.ts";
import type { Database } from "../store/database.ts";
import { statusHash, UNLISTED } from "../store/search-keys.ts";
import { tasksAmong } from "../store/task-rows.ts";

/** By task id, the descendant in this store whose error has failed it. */
export async function originsOf(db: Database, tasks: readonly TaskRecord[]): Promise<Map<string, TaskRecord>> {
  const { anyOf, indexedBy } = db.dialect;
  const quoting = tasks.filter(
    (task) => task.status.state === "TASK_STATE_FAILED" && !task.cause && (statusHash(task) ?? UNLISTED) !== UNLISTED,
  );
  if (quoting.length === 0) return new Map();
  const below = await db.all<{ top: string; id: string }>(sql`WITH RECURSIVE below (top, id, hash, depth) AS (
      SELECT id, id, status_hash, 0 FROM tasks WHERE id ${anyOf(quoting.map(({ id }) => id))}
      UNION ALL SELECT top, tasks.id, hash, depth + 1 FROM below CROSS JOIN tasks ${indexedBy("tasks_of_parent")}
        WHERE parent_id = below.id AND status_hash = hash)
    SELECT top, id FROM below WHERE depth > 0 ORDER BY depth`);
  const deepest = new Map(below.map(({ top, id }) => [top, id]));
  const records = await tasksAmong(db, sql`SELECT id FROM tasks WHERE id ${anyOf([...deepest.values()])}`, "tasks.id");
  const thrown = new Map(records.filter(({ cause }) => cause).map((task) => [task.id, task]));
  const origins = new Map<string, TaskRecord>();
  for (const [top, id] of deepest) {
    const origin = thrown.get(id);
    if (origin) origins.set(top, origin);
  }
  return origins;
}
