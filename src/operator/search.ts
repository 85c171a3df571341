/** Searches the tasks of all callers. */

import type { TaskRecord } from "../engine/records/task.ts";
import type { Found } from "./id-lookup.ts";
import type { PreviewRead } from "./previews-read.ts";
import type { Overview } from "./queries.ts";
import { listedOf } from "./summaries.ts";
import type { Selection, TaskSearch } from "./task-query.ts";
import type { TaskPage } from "./views.ts";

const TRACE_PARTS = /^(.{8})(.{4})(.{4})(.{4})(.{12})$/;
const UUIDS = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
/** A trace id: alone, in a traceparent, in a URL or in a sentence. */
const TRACE_ID = /\b([\da-f]{32})\b/i;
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

/** With a `reader`, each task has the start of its input, and that read is audited. */
export async function findTasks(
  overview: Overview,
  filter: Filter,
  cursor: string | undefined,
  limit: number,
  reader?: PreviewRead,
): Promise<TaskPage> {
  const search = await searchFor(overview, filter);
  const [before] = [cursor ?? [], search.before ?? []].flat().sort();
  const found = await overview.tasks({ ...search, before, limit: limit + 1 });
  const page = found.slice(0, limit);
  const ids = page.map(({ id }) => id);
  const [inputs, children, origins] = await Promise.all([
    reader && overview.previews(ids, reader),
    overview.childCounts(ids),
    overview.origins(page),
  ]);
  return {
    tasks: page.map((task) => ({
      ...listedOf(task, origins.get(task.id)),
      input: inputs?.get(task.id),
      children: children.get(task.id),
    })),
    cursor: found[limit] && found[limit - 1]?.id,
  };
}

/** A task's or a context's id has an index. All other ids are looked up together, and only if that is needed. */
export async function searchFor(overview: Overview, { since, until, id, ...rest }: Filter): Promise<Selection> {
  const search = { ...rest, from: idAt(since), before: idAt(until) };
  if (id === undefined) return search;
  const among = (ids: string[]): Selection => {
    const chosen = rest.ids && new Set(rest.ids);
    return { ...search, ids: chosen ? ids.filter((one) => chosen.has(one)) : ids };
  };
  const bare = id.replace(PUNCTUATION, "") || id;
  // In a sentence or a URL, the last id is the most specific.
  const uuids = bare.toLowerCase().match(UUIDS) ?? [];
  const uuid = uuids.at(-1);
  const shortId = SHORT_ID.exec(bare)?.[1]?.toLowerCase();
  const traceId = TRACE_ID.exec(bare)?.[1]?.toLowerCase();
  // The whole text is tried before a part of it, because a context's id may contain a task's.
  const texts = [...new Set([id, bare, uuid ?? bare])];
  const wanted = { messageIds: texts, shortId, traceId, other: uuid ?? bare };
  let found: Found | undefined;
  for (const text of texts) {
    const asTask = text.toLowerCase() === uuid ? [{ id: uuid }] : [];
    for (const guess of [...asTask, { contextId: text }]) {
      if (await exists(overview, guess)) return { ...search, ...guess };
    }
    found ??= await overview.lookUp(wanted);
    if (found.byMessage(text).length > 0) return among(found.byMessage(text));
  }
  const { byShortId = [], byOther = [], byTrace = [] } = found ?? {};
  for (const ids of [byShortId, byOther]) if (ids.length > 0) return among(ids);
  // A line of the log has its task's id before others, such as an order's in the error.
  const named = uuids.length > 1 ? await overview.tasks({ ids: uuids, limit: uuids.length }) : [];
  if (named.length > 0) return among(named.map((task) => task.id));
  // A task with no trace uses its own id as the trace id.
  return among([...byTrace, traceId?.replace(TRACE_PARTS, "$1-$2-$3-$4-$5") ?? []].flat());
}

async function exists(overview: Overview, by: Selection): Promise<boolean> {
  if ((await overview.tasks({ ...by, limit: 1 })).length > 0) return true;
  return (await overview.replies({ ...by, limit: 1 })).length > 0;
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
