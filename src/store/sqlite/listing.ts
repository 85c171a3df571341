import { TASK_STATES } from "../../protocol/states.ts";
import type { TaskRecord } from "../records.ts";
import type { TaskQuery } from "../store.ts";
import { AMONG, ownerColumns, toJson } from "./columns.ts";
import type { Database, SqlValue } from "./database.ts";
import type { Totals } from "./totals.ts";

export function listTasks(db: Database, totals: Totals, query: TaskQuery): { tasks: TaskRecord[]; total: number } {
  const { contextId, state, since, after, limit, exceptSkills = [], awaitingScopes } = query;
  const index = awaitingScopes ? "tasks_awaiting" : contextId === undefined ? "tasks_by_state" : "tasks_by_context";
  let from = `FROM tasks INDEXED BY ${index} WHERE agent = ? AND tenant = ? AND subject ${awaitingScopes ? "!=" : "="} ?`;
  const values = ownerColumns(query);
  const filter = (condition: string, ...given: SqlValue[]): void => {
    from += ` AND ${condition}`;
    values.push(...given);
  };
  if (awaitingScopes) filter(`awaited_scope ${AMONG}`, toJson(awaitingScopes.map(toJson)));
  if (exceptSkills.length > 0) filter(`skill NOT ${AMONG}`, toJson(exceptSkills.map(toJson)));
  if (contextId !== undefined) filter("context_id = ?", toJson(contextId));
  // With every state named, one index serves both lists: SQLite reads only a page's worth of each state from it.
  const states = state === undefined ? TASK_STATES : [state];
  filter(`state IN (${states.map(() => "?").join(", ")})`, ...states);
  if (since !== undefined) filter("status_at >= ?", since);
  const total =
    index === "tasks_by_state" && since === undefined
      ? totals.of(query)
      : (db.get<{ total: number }>(`SELECT count(*) AS total ${from}`, ...values)?.total ?? 0);
  if (after) filter("(status_at, id) < (?, ?)", after.statusAt, after.id);
  const page = `SELECT record AS json ${from} ORDER BY status_at DESC, id DESC LIMIT ?`;
  return { tasks: db.parsed(page, ...values, limit), total };
}
