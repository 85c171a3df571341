/**
 * Events in the table `events`. A row's body is a JSON array of consecutive events, without their numbers. A chunk that
 * only adds text is short: a string if it continues the chunk before it, and else `[artifactId, text]`.
 */

import type { Sql } from "sql-template-tag";
import sql, { empty, join as joinSql, raw } from "sql-template-tag";
import type { Reservation } from "../engine/memory/budget.ts";
import { memoryForLength, memoryForObjects } from "../engine/memory/estimates.ts";
import type { LogEvent } from "../engine/records/event.ts";
import { AFFECTS, affectedBy, appendedText } from "../engine/records/event.ts";
import { taskNotFound } from "../engine/records/task.ts";
import type { EventPage, RowWrite } from "../engine/storage.ts";
import type { TaskArtifactUpdateEvent } from "../protocol/types.ts";
import type { Database } from "./database.ts";
import type { RowWrites } from "./row-writes.ts";
import { insertInto, UNINDEXED_EVENTS } from "./schema.ts";

export const MAX_ROW_EVENTS = 512;
export const MAX_ROW_LENGTH = 64 * 1024;
/** A page of rows ends at whichever comes first. Together they bound what a slow reader holds in memory. */
const PAGE_ROWS = 512;
const PAGE_SIZE = 512 * 1024;
/** An event's memory use apart from its text. It counts towards its row's size. */
const EVENT_OVERHEAD = 200;

export const INSERT_EVENTS = insertInto("events");

type Item = string | [artifactId: string, text: string] | Omit<LogEvent, "seq">;

/** `previous` is the event before it in the same row. */
export function encodeEvent(
  { update, answer, since, kept, by, stashed }: LogEvent,
  previous: LogEvent | undefined,
): string {
  if (stashed) return JSON.stringify({ update: withoutStashed(update, stashed), stashed });
  const before = previous?.update.artifactUpdate;
  const text = before && !answer && !since && !kept && by === undefined ? appendedText(update) : undefined;
  if (text === undefined) return JSON.stringify({ update, answer, since, kept, by });
  const artifactId = update.artifactUpdate?.artifact.artifactId;
  return JSON.stringify(artifactId === before?.artifact.artifactId ? text : [artifactId, text]);
}

function withoutStashed({ artifactUpdate }: LogEvent["update"], stashed: readonly (string | null)[]): object {
  const parts = artifactUpdate?.artifact.parts.map((part, index) => (stashed[index] ? { ...part, raw: "" } : part));
  return { artifactUpdate: { ...artifactUpdate, artifact: { ...artifactUpdate?.artifact, parts } } };
}

/** `seq` is the number of the last event in `body`. */
export function decodeEvents(body: string, seq: number): LogEvent[] {
  const items: Item[] = JSON.parse(body);
  let before: TaskArtifactUpdateEvent | undefined;
  return items.map((item, index) => {
    const number = seq - items.length + index + 1;
    if (typeof item === "object" && !Array.isArray(item)) {
      before = item.update.artifactUpdate;
      return { seq: number, ...item };
    }
    const { taskId, contextId, artifact } = before as TaskArtifactUpdateEvent;
    const [artifactId, text] = typeof item === "string" ? [artifact.artifactId, item] : item;
    before = { taskId, contextId, artifact: { artifactId, parts: [{ text }] }, append: true, lastChunk: false };
    return { seq: number, update: { artifactUpdate: before } };
  });
}

export function eventRow(taskId: string, seq: number, affects: number, count: number, items: string): RowWrite[1] {
  return [taskId, seq, affects, items.length + count * EVENT_OVERHEAD, `[${items}]`];
}

/** Adds consecutive events in as few rows as the limits allow. A large event has a row to itself. */
export function addEvents(rows: RowWrites, taskId: string, events: readonly LogEvent[]): void {
  let [items, count, affects] = ["", 0, 0];
  let previous: LogEvent | undefined;
  for (const event of events) {
    let item = encodeEvent(event, previous);
    if (previous && (count >= MAX_ROW_EVENTS || items.length + item.length > MAX_ROW_LENGTH)) {
      rows.add(INSERT_EVENTS, eventRow(taskId, previous.seq, affects, count, items));
      [items, count, affects] = ["", 0, 0];
      if (!item.startsWith("{")) item = encodeEvent(event, undefined);
    }
    items += count++ > 0 ? `,${item}` : item;
    affects |= affectedBy(event);
    previous = event;
  }
  if (previous) rows.add(INSERT_EVENTS, eventRow(taskId, previous.seq, affects, count, items));
}

export async function readEvents(
  db: Database,
  id: string,
  after: number,
  upTo: number,
  wanted?: number,
  memory?: Reservation,
): Promise<EventPage> {
  const short = upTo - after <= UNINDEXED_EVENTS ? await readFewRows(db, id, after, upTo, wanted) : undefined;
  const rows = short ?? (await readPageOfRows(db, id, after, upTo, wanted));
  const last = rows.at(-1)?.seq;
  if (last === undefined) throw taskNotFound(id);
  const events: LogEvent[] = [];
  for (const { seq, body: loaded, size = 0 } of rows) {
    if (loaded === null && size === 0) continue;
    memory?.add(memoryForLength(loaded?.length ?? size));
    const body = loaded ?? (await readLargeRow(db, id, seq));
    memory?.add(memoryForObjects(body));
    events.push(...db.quarantine.decode(id, "events", () => decodeEvents(body, seq)));
  }
  return { events: events.filter(({ seq }) => seq > after && seq <= upTo), last: Math.min(last, upTo) };
}

/** `body` is null if the row is not wanted, or if it has a `size` and is too large to load before there is room for it. */
interface EventRow {
  seq: number;
  body: string | null;
  size?: number;
}

async function readLargeRow(db: Database, id: string, seq: number): Promise<string> {
  const [row] = await db.all<{ body: string }>(sql`SELECT body FROM events WHERE task_id = ${id} AND seq = ${seq}`);
  if (!row) throw taskNotFound(id);
  return row.body;
}

/** Most reads are of a few small rows, and need only this cheap query. Returns `undefined` if a wanted row is large. */
async function readFewRows(
  db: Database,
  id: string,
  after: number,
  upTo: number,
  wanted = -1,
): Promise<EventRow[] | undefined> {
  const all = await db.all<EventRow & { affects: number }>(sql`
    SELECT seq, affects, CASE WHEN size <= ${PAGE_SIZE / UNINDEXED_EVENTS} THEN body END AS body FROM events
    WHERE task_id = ${id} AND seq > ${after} ORDER BY seq LIMIT ${Math.max(1, upTo - after)}`);
  const rows = all.slice(0, all.findIndex(({ seq }) => seq >= upTo) + 1);
  const isWhole = rows.length > 0 && rows.every(({ affects, body }) => body !== null || !(affects & wanted));
  return isWhole ? rows.map(({ seq, affects, body }) => ({ seq, body: affects & wanted ? body : null })) : undefined;
}

async function readPageOfRows(
  db: Database,
  id: string,
  after: number,
  upTo: number,
  wanted?: number,
): Promise<EventRow[]> {
  const isWanted = raw(wanted === undefined ? "true" : `(affects & ${wanted}) > 0`);
  const select = (condition: Sql, rest: string, index = empty): Sql =>
    sql`SELECT * FROM (SELECT seq, CASE WHEN ${isWanted} THEN size ELSE 0 END AS size FROM events ${index}
      WHERE task_id = ${id} AND ${condition} ORDER BY seq ${raw(rest)}) part`;
  const between = (end: number): Sql => sql`seq > ${after} AND seq < ${end}`;
  const unindexedEnd = wanted === undefined ? upTo : Math.min(upTo, UNINDEXED_EVENTS + 1);
  // The row that holds `upTo` always comes last, which shows that the task was not deleted during the read.
  const parts = [
    select(sql`${between(unindexedEnd)} AND ${isWanted}`, `LIMIT ${PAGE_ROWS}`),
    select(sql`seq >= ${upTo}`, "LIMIT 1"),
  ];
  for (const [name, flag] of Object.entries(unindexedEnd < upTo ? AFFECTS : {})) {
    if (!((wanted ?? 0) & flag)) continue;
    const condition = sql`${between(upTo)} AND ${raw(`seq > ${UNINDEXED_EVENTS} AND (affects & ${flag}) > 0`)}`;
    const isStatus = flag === AFFECTS.status;
    parts.push(
      isStatus
        ? select(condition, "DESC LIMIT 1")
        : select(condition, `LIMIT ${PAGE_ROWS}`, db.dialect.indexedBy(`events_${name}`)),
    );
  }
  // The page is cut by the sizes, before any large body is loaded.
  return db.all(sql`
    SELECT seq, size, (SELECT body FROM events WHERE task_id = ${id} AND seq = page.seq AND page.size BETWEEN 1 AND ${raw(`${PAGE_SIZE}`)}) AS body FROM (
      SELECT seq, size, sum(size) OVER (ORDER BY seq) - size AS earlier FROM (${joinSql(parts, " UNION ")} ORDER BY seq LIMIT ${raw(`${PAGE_ROWS}`)}) parts
    ) page WHERE earlier < ${raw(`${PAGE_SIZE}`)} ORDER BY seq`);
}
