/** What a list shows of a task or a reply whose record is damaged. It is made from the indexed columns, and is never written. */

import sql, { type Sql } from "sql-template-tag";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import { newRecord } from "../engine/transitions/lifecycle.ts";
import type { Message, TaskState } from "../protocol/types.ts";
import type { Database, Queries } from "./database.ts";
import { textOfKey } from "./keys.ts";

const WHY = "its record in the store is damaged";

const NO_MESSAGE: Message = { messageId: "", role: "ROLE_AGENT", parts: [] };

type Columns = Record<"agent" | "tenant_key" | "caller_key" | "context_key" | "skill_key", string> &
  Record<"finished_at" | "answer_by", number | null> & { state: TaskState; status_at: number };

export function isPlaceholder(record: TaskRecord | ReplyRecord): boolean {
  return "version" in record ? record.version === 0 : record.response === NO_MESSAGE;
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

/** `rest` follows the table's name in the query. */
export async function selectListedReplies(db: Pick<Database, "all" | "quarantine">, rest: Sql): Promise<ReplyRecord[]> {
  const rows = await db.all<Columns & { id: string; created_at: number; record: string }>(
    sql`SELECT * FROM replies ${rest}`,
  );
  return rows.map((row) => {
    const { id, agent, created_at: createdAt } = row;
    try {
      return db.quarantine.decode(id, "replies", () => JSON.parse(row.record));
    } catch {
      const caller = { tenant: textOfKey(row.tenant_key), subject: textOfKey(row.caller_key), scopes: [] };
      return {
        id,
        agent,
        caller,
        contextId: textOfKey(row.context_key),
        createdAt,
        skill: "",
        request: NO_MESSAGE,
        response: NO_MESSAGE,
      };
    }
  });
}
