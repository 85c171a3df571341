/** Turns a search of tasks into SQL that reads only an index, wherever one has all the columns. */

import type { Sql } from "sql-template-tag";
import sql, { join as joinSql, raw } from "sql-template-tag";
import { isTerminal, TASK_STATES } from "../protocol/states.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Dialect } from "../store/database.ts";
import { allOf } from "../store/database.ts";
import { keyOf, versionKey } from "../store/keys.ts";

const AFTER_EVERY_ID = "g";

/** The filters that apply to both tasks and replies. Their ids sort by creation time. */
export interface Search {
  id?: string;
  contextId?: string;
  agent?: string;
  tenant?: string;
  /** Matches the caller's subject, or the user that it acts for. */
  caller?: string;
  /** The range of ids: `from` is inclusive, and `before` is exclusive. */
  from?: string;
  before?: string;
  limit: number;
}

export interface TaskSearch extends Search {
  state?: TaskState;
  ids?: readonly string[];
  held?: boolean;
  version?: string;
  /** `failed` is like that `state`, but reads the index of failures. */
  failed?: true;
  unfinished?: true;
  /** Either value matches only failed tasks. */
  resumed?: boolean;
  /** As `causeKey` gives it. */
  cause?: string;
  /** Whether it has no parent in this store. */
  top?: boolean;
  parent?: string;
}

export type Selection = Omit<TaskSearch, "limit">;

const INDEX_BY_COLUMN = {
  state: "tasks_in_state",
  caller_key: "tasks_of_caller",
  user_key: "tasks_of_user",
  agent: "tasks_of_agent",
};
type Match = [column: keyof typeof INDEX_BY_COLUMN, value: string];

const BY_ID = "sqlite_autoindex_tasks_1";

/** Whether it has a filter, other than `state`, that no direct reply and no erased record can meet. */
export function isOfTasksOnly(search: Selection): boolean {
  const { ids, held, version, resumed, cause, top, parent } = search;
  return [ids, held, version, resumed, cause, top, parent].some((given) => given !== undefined);
}

/** Selects the ids of the newest `limit` matches. */
export function newestIds(dialect: Dialect, search: TaskSearch): Sql {
  const { id, contextId, agent, caller, state, limit } = search;
  const { indexedBy, leads } = dialect;
  const newest = sql`id DESC LIMIT ${limit}`;
  const needsScan = search.version !== undefined;
  // The LIMIT keeps PostgreSQL from walking all tasks by id in the hope of an early match.
  if (needsScan || narrowIndex(search))
    return sql`SELECT id FROM (${matching(dialect, search, "id")} LIMIT ${Number.MAX_SAFE_INTEGER}) found ORDER BY ${newest}`;
  const callers: Match[][] =
    caller === undefined ? [[]] : [[["caller_key", keyOf(caller)]], [["user_key", keyOf(caller)]]];
  const rest = whereOf(dialect, { ...search, state: undefined, caller: undefined, agent: undefined });
  const parts = callers.flatMap((ofCaller) => {
    const matches = [["state", state], ...ofCaller, ["agent", agent]].filter(
      (match): match is Match => match[1] !== undefined,
    );
    const where = (lead?: string): Sql =>
      allOf(
        rest,
        ...matches.map(([column, value]) => (column === lead ? leads(column, value) : sql`${raw(column)} = ${value}`)),
      );
    const lead = id === undefined && contextId === undefined ? matches[0]?.[0] : undefined;
    if (!lead) {
      const index = indexedBy(id === undefined && contextId !== undefined ? "tasks_by_context" : BY_ID);
      return sql`SELECT id FROM tasks ${index} WHERE ${where()} ORDER BY ${newest}`;
    }
    // The operator's indexes leave out ready tasks. Those are few, and are all read.
    return [
      sql`SELECT id FROM tasks ${indexedBy(INDEX_BY_COLUMN[lead])} WHERE ready_at IS NULL AND ${where(lead)} ORDER BY ${raw(lead)} DESC, ${newest}`,
      sql`SELECT id FROM tasks ${indexedBy("tasks_ready")} WHERE ready_at IS NOT NULL AND ${where()} ORDER BY ready_at LIMIT ${Number.MAX_SAFE_INTEGER}`,
    ];
  });
  const ids = joinSql(
    parts.map((part) => sql`SELECT id FROM (${part}) part`),
    " UNION ",
  );
  return sql`${ids} ORDER BY ${newest}`;
}

/** Selects these columns of all the matches, in no order. */
export function matching(dialect: Dialect, search: Selection, columns: string): Sql {
  return joinSql(
    sourcesOf(dialect, search).map((from) => sql`SELECT ${raw(columns)} ${from}`),
    " UNION ALL ",
  );
}

/** FROM and WHERE clauses that together have each match once. */
export function sourcesOf(dialect: Dialect, search: Selection): Sql[] {
  const from = (index: string, condition: string): Sql =>
    sql`FROM tasks ${dialect.indexedBy(index)} WHERE ${raw(condition)} AND ${whereOf(dialect, search)}`;
  const index = search.id === undefined ? (narrowIndex(search) ?? (search.contextId && "tasks_by_context")) : BY_ID;
  if (index) return [from(index, "true")];
  return [from("tasks_in_state", "ready_at IS NULL"), from("tasks_ready", "ready_at IS NOT NULL")];
}

export function conditionsOf(search: Partial<Search>): Sql {
  const { id, contextId, agent, tenant, limit, from = "", before = AFTER_EVERY_ID } = search;
  // A page is read as a range of ids. A count of all tasks would only pay for two more comparisons in each row.
  const isRange = limit !== undefined || from !== "" || before !== AFTER_EVERY_ID;
  return allOf(
    isRange ? sql`id >= ${from} AND id < ${before}` : sql`true`,
    id !== undefined && sql`id = ${id}`,
    contextId !== undefined && sql`context_key = ${keyOf(contextId)}`,
    agent !== undefined && sql`agent = ${agent}`,
    tenant !== undefined && sql`tenant_key = ${keyOf(tenant)}`,
  );
}

/** An index that has few tasks but the matches. */
function narrowIndex(search: Selection): string | undefined {
  if (search.ids) return BY_ID;
  if (search.parent !== undefined) return "tasks_of_parent";
  if (search.held) return "tasks_held";
  return isOfFailures(search) ? "tasks_failed" : undefined;
}

function isOfFailures({ failed, cause, resumed }: Selection): boolean {
  return (failed ?? cause ?? resumed) !== undefined;
}

function whereOf({ anyOf }: Dialect, search: Selection): Sql {
  const { state, caller, ids, held, version, resumed, cause, top, parent } = search;
  return allOf(
    conditionsOf(search),
    state !== undefined && sql`state = ${state}`,
    search.unfinished && sql`state ${anyOf(TASK_STATES.filter((one) => !isTerminal(one)))}`,
    caller !== undefined && sql`${keyOf(caller)} IN (caller_key, user_key)`,
    ids && sql`id ${anyOf(ids)}`,
    held !== undefined && raw(`held = ${Number(held)}`),
    version !== undefined && sql`version_key = ${versionKey(version)}`,
    isOfFailures(search) && sql`cause_key IS NOT NULL`,
    resumed !== undefined && sql`resumed = ${Number(resumed)}`,
    cause !== undefined && sql`cause_key = ${cause}`,
    top !== undefined && raw(top ? "parent_id IS NULL" : "parent_id IS NOT NULL"),
    parent !== undefined && sql`parent_id = ${parent}`,
  );
}
