/** What a list shows of a task whose record is damaged. It is made from the indexed columns, and is never written. */
import sql from "sql-template-tag";
import type { TaskRecord } from "../engine/records/task.ts";
import { newRecord } from "../engine/transitions/lifecycle.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Queries } from "./database.ts";
import { textOfKey } from "./keys.ts";

const WHY = "its record in the store is damaged";

type Columns = Record<"agent" | "tenant_key" | "caller_key" | "context_key" | "skill_key", string> &
  Record<"finished_at" | "answer_by", number | null> & { state: TaskState; status_at: number };

export function isPlaceholder(task: TaskRecord): boolean {
  return task.version === 0;
}

/** It is empty if the task has been deleted meanwhile. */
export async function placeholderFor(db: Queries, id: string): Promise<TaskRecord[]> {
  const rows = await db.all<Columns>(sql`SELECT agent, tenant_key, caller_key, context_key, skill_key, state, status_at,
    finished_at, answer_by FROM tasks WHERE id = ${id}`);
  return rows.map((row) => {
    const caller = { tenant: textOfKey(row.tenant_key), subject: textOfKey(row.caller_key), scopes: [] };
    const [contextId, skill] = [textOfKey(row.context_key), textOfKey(row.skill_key)];
    const task = newRecord(
      { id, agent: row.agent, caller, contextId, skill, createdAt: row.status_at, partialArtifacts: "keep" },
      "",
    );
    const times = {
      readyAt: undefined,
      finishedAt: row.finished_at ?? undefined,
      answerBy: row.answer_by ?? undefined,
    };
    return { ...task, ...times, held: WHY, status: { ...task.status, state: row.state } };
  });
}
