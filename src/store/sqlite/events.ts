/** A task's log in its table. A call into SQLite costs more than a small row does, so rows go in and out together. */
import type { LogEvent } from "../records.ts";
import { isTurn, PAGE_BYTES, PAGE_EVENTS } from "../store.ts";
import { fromJson, PLACES, toJson } from "./columns.ts";
import type { Database, SqlValue } from "./database.ts";

const ROWS_AT_ONCE = 32;
const RANGE = `FROM events WHERE ${PLACES}`;

const insertOf = (rows: number): string =>
  `INSERT INTO events (place, turn, body) VALUES ${Array(rows).fill("((?1 << 32) | ?, ?, ?)").join(", ")}`;
const INSERT_ONE = insertOf(1);
const INSERT_MANY = insertOf(ROWS_AT_ONCE);

/** Returns their length as JSON. */
export function insertEvents(db: Database, number: number, events: LogEvent[]): number {
  const inWholeGroups = events.length - (events.length % ROWS_AT_ONCE);
  const values: SqlValue[] = [];
  let characters = 0;
  for (const [at, event] of events.entries()) {
    const body = toJson(event);
    characters += body.length;
    values.push(event.seq, Number(isTurn(event)), body);
    if (at >= inWholeGroups) db.run(INSERT_ONE, number, ...values.splice(0));
    else if ((at + 1) % ROWS_AT_ONCE === 0) db.run(INSERT_MANY, number, ...values.splice(0));
  }
  return characters;
}

/** One page of the events that follow `after`. */
export function readEvents(db: Database, number: number, after: number, upTo: number): LogEvent[] {
  const last = endOfPage(db, number, after, Math.min(upTo, after + PAGE_EVENTS));
  const page = db.get<{ json: string | null }>(`SELECT group_concat(body) AS json ${RANGE}`, number, after + 1, last);
  // SQLite promises no order within an aggregate.
  return fromJson<LogEvent[]>(`[${page?.json ?? ""}]`).sort((a, b) => a.seq - b.seq);
}

/** `octet_length` reads a row's header alone, so the page is cut before any large body is loaded. */
function endOfPage(db: Database, number: number, after: number, upTo: number): number {
  const range = [number, after + 1, upTo];
  const all = db.get<{ bytes: number }>(`SELECT total(octet_length(body)) AS bytes ${RANGE}`, ...range);
  if ((all?.bytes ?? 0) < PAGE_BYTES) return upTo;
  const sizes = db.all<{ bytes: number }>(`SELECT octet_length(body) AS bytes ${RANGE} ORDER BY place`, ...range);
  let total = 0;
  for (const [at, { bytes }] of sizes.entries()) {
    total += bytes;
    if (total >= PAGE_BYTES) return after + at + 1;
  }
  return upTo;
}
