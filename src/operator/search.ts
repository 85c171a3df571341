/** Searches the tasks of all callers. */

import type { TaskRecord } from "../engine/records/task.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Overview, Search, TaskSearch } from "./queries.ts";
import { summaryOf } from "./summaries.ts";
import type { TaskPage } from "./views.ts";

const TASK_ID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;
const BATCH = 200;

export interface Filter extends Pick<Search, "agent" | "tenant" | "caller"> {
  state?: TaskState;
  /** When the task was accepted: `since` is inclusive, and `until` is exclusive. */
  since?: number;
  until?: number;
  /** Any id that a task's record holds. */
  id?: string;
}

export async function findTasks(
  overview: Overview,
  filter: Filter,
  cursor: string | undefined,
  limit: number,
): Promise<TaskPage> {
  const search = await searchFor(overview, filter);
  const [before] = [cursor ?? [], search.before ?? []].flat().sort();
  const tasks = await overview.tasks({ ...search, before, limit: limit + 1 });
  return { tasks: tasks.slice(0, limit).map(summaryOf), cursor: tasks[limit] && tasks[limit - 1]?.id };
}

/** An id is tried as a task id, then as a context id, and only then searched for in every record. */
export async function searchFor(
  overview: Overview,
  { since, until, id, ...rest }: Filter,
): Promise<Omit<TaskSearch, "limit">> {
  const search = { ...rest, from: idAt(since), before: idAt(until) };
  if (id === undefined) return search;
  const taskId = TASK_ID.exec(id)?.slice(1).join("-").toLowerCase();
  const exists = async (by: Omit<Search, "limit">): Promise<boolean> =>
    (await overview.tasks({ ...by, limit: 1 })).length > 0 || (await overview.replies({ ...by, limit: 1 })).length > 0;
  if (taskId?.length === id.length && (await exists({ id: taskId }))) return { ...search, id: taskId };
  if (await exists({ contextId: id })) return { ...search, contextId: id };
  // A trace id is part of a traceparent. A task with no trace uses its own id as the trace id.
  const text = /^[\da-f]{32}$/.test(id) ? id : `:${JSON.stringify(id)}`;
  return { ...search, mentions: { text, orId: taskId ?? "" } };
}

/** Every record that `find` has, in batches, the newest first. */
export async function* batchesOf<Record extends Pick<TaskRecord, "id">>(
  find: (search: TaskSearch) => Promise<Record[]>,
  search: Omit<TaskSearch, "limit">,
): AsyncGenerator<Record[]> {
  for (let { before } = search; ; ) {
    const batch = await find({ ...search, before, limit: BATCH });
    if (batch.length > 0) yield batch;
    if (batch.length < BATCH) return;
    before = batch.at(-1)?.id;
  }
}

/** The id prefix for a time. Task ids are version 7 UUIDs, which begin with their creation time. */
function idAt(time: number | undefined): string | undefined {
  if (time === undefined) return undefined;
  const digits = Math.max(0, time).toString(16).padStart(12, "0");
  return `${digits.slice(0, 8)}-${digits.slice(8)}`;
}
