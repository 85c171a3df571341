/** Searches the tasks of all callers. */

import type { TaskRecord } from "../engine/records/task.ts";
import type { Overview } from "./queries.ts";
import { listedOf } from "./summaries.ts";
import type { Selection, TaskSearch } from "./task-query.ts";
import type { TaskPage } from "./views.ts";

const TASK_ID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;
const UUIDS = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
/** A trace id, alone or in a traceparent. */
const TRACE_ID = /^(?:00-)?([\da-f]{32})(?:-[\da-f]{16}-[\da-f]{2})?$/i;
/** As the console shows it, with or without the agent's name. */
const SHORT_ID = /(?:^|\s)([\da-f]{8})$/i;
const PUNCTUATION = /^[\s"'`“‘(<[{…#]+|[\s"'`”’)>\]}.,;:!?]+$/g;
const BATCH = 200;

type Given =
  "agent" | "tenant" | "caller" | "state" | "ids" | "held" | "version" | "resumed" | "cause" | "top" | "parent";

export interface Filter extends Pick<TaskSearch, Given> {
  /** When the task was accepted: `since` is inclusive, and `until` is exclusive. */
  since?: number;
  until?: number;
  /** Any id that a task's record holds, as someone would paste it. */
  id?: string;
}

export async function findTasks(
  overview: Overview,
  filter: Filter,
  cursor: string | undefined,
  limit: number,
  { hideContent = false } = {},
): Promise<TaskPage> {
  const search = await searchFor(overview, filter);
  const [before] = [cursor ?? [], search.before ?? []].flat().sort();
  const found = await overview.tasks({ ...search, before, limit: limit + 1 });
  const page = found.slice(0, limit);
  const { inputs, children } = await overview.previews(page.map(({ id }) => id));
  return {
    tasks: page.map((task) => ({
      ...listedOf(task),
      input: hideContent ? undefined : inputs.get(task.id),
      children: children.get(task.id),
    })),
    cursor: found[limit] && found[limit - 1]?.id,
  };
}

/** An id is tried in the ways that an index answers, and only then searched for in every record. */
export async function searchFor(overview: Overview, { since, until, id, ...rest }: Filter): Promise<Selection> {
  const search = { ...rest, from: idAt(since), before: idAt(until) };
  if (id === undefined) return search;
  const bare = id.replace(PUNCTUATION, "") || id;
  // In a sentence or a URL, the last id is the most specific.
  const uuid = bare.match(UUIDS)?.at(-1)?.toLowerCase();
  const shortId = SHORT_ID.exec(bare)?.[1]?.toLowerCase();
  // The whole text is tried before a part of it, because a context's id may contain a task's.
  for (const text of new Set([id, bare, uuid ?? bare])) {
    const asTask = text.toLowerCase() === uuid ? [{ id: uuid }] : [];
    for (const guess of [...asTask, { contextId: text }, { messageId: text }]) {
      if (await exists(overview, guess)) return { ...search, ...guess };
    }
  }
  if (shortId && (await exists(overview, { shortId }))) return { ...search, shortId };
  // A trace id is part of a traceparent. A task with no trace uses its own id as the trace id.
  const traceId = TRACE_ID.exec(bare)?.[1]?.toLowerCase();
  const orId =
    TASK_ID.exec(traceId ?? "")
      ?.slice(1)
      .join("-") ?? "";
  // A reference is also in the status of each parent that failed because of it.
  return { ...search, mentions: { text: traceId ?? uuid ?? `:${JSON.stringify(bare)}`, orId } };
}

/** Like `searchFor`, for a query that runs in one piece. A search of every record is done first, in slices. */
export async function selectionFor(overview: Overview, filter: Filter): Promise<Selection> {
  const search = await searchFor(overview, filter);
  if (!search.mentions) return search;
  const ids: string[] = [];
  for await (const batch of batchesOf((page) => overview.tasks(page), search)) ids.push(...batch.map(({ id }) => id));
  return { ...search, mentions: undefined, ids };
}

async function exists(overview: Overview, by: Selection): Promise<boolean> {
  if ((await overview.tasks({ ...by, limit: 1 })).length > 0) return true;
  return (by.id ?? by.contextId) !== undefined && (await overview.replies({ ...by, limit: 1 })).length > 0;
}

/** Every record that `find` has, in batches, the newest first. */
export async function* batchesOf<Record extends Pick<TaskRecord, "id">>(
  find: (search: TaskSearch) => Promise<Record[]>,
  search: Selection,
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
