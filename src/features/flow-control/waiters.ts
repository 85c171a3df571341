/** Reads the queues of the limits, for one pass of `SlotQueue`. The cost does not grow with the length of a queue. */

import sql, { raw, type Sql } from "sql-template-tag";
import type { Database } from "../../store/database.ts";
import { type Limit, NO_KEY, STAGE } from "./slot-rows.ts";

const PAGE_SIZE = 64;

export const COLUMNS: Sql = raw(
  "task_id, ticket, limit_key, capacity, is_rate, other_key, other_capacity, next_key, arrival, wait, stage, since",
);
const IS_WAITING = raw(`stage = ${STAGE.waiting}`);
const IS_TAKEN = raw(`stage IN (${STAGE.granted}, ${STAGE.running}, ${STAGE.working}, ${STAGE.reserved})`);

export interface Row {
  task_id: string;
  ticket: string;
  limit_key: string;
  capacity: number;
  is_rate: number;
  /** The limit that it needs at the same time, or `NO_KEY`. */
  other_key: string;
  other_capacity: number;
  /** The rate that it queues for once it has this slot. */
  next_key: string | null;
  arrival: string;
  wait: string;
  stage: number;
  since: number;
}

/** The front of one limit's queue. */
interface Front {
  /** The first rows, whether or not they could go. */
  first: Row[];
  /** The first rows whose limits all have room. */
  ready: Row[];
  /** If present, rows that arrived after this may be ready too. */
  readUntil?: string;
}

export class Waiters {
  readonly fronts = new Map<string, Front>();
  /** How many slots of each limit were taken when it was first read. */
  readonly taken = new Map<string, number>();
  /** When each rate gets its next slot back. */
  readonly periodEnds = new Map<string, number>();
  readonly #db: Database;
  readonly #now: number;

  constructor(db: Database, now: number) {
    this.#db = db;
    this.#now = now;
  }

  async read(keys: readonly string[]): Promise<void> {
    const pages = await Promise.all(keys.map((key) => this.#page("slots_in_order", sql`limit_key = ${key}`)));
    await this.#count(pages.flat());
    await Promise.all(keys.map(async (key, at) => this.fronts.set(key, await this.#frontOf(key, pages[at] ?? []))));
  }

  /** A condition that holds while this limit has no more slots taken than was read. */
  isNoFuller(key: string): Sql {
    return sql`${countOf(sql`${key}`, this.#now)} <= ${this.taken.get(key) ?? 0}`;
  }

  async #frontOf(key: string, first: Row[]): Promise<Front> {
    const isReady = (row: Row): boolean => hasRoom(row, this.taken);
    const taken = this.taken.get(key) ?? 0;
    if (first.every(({ capacity }) => capacity <= taken)) return { first, ready: [] };
    const rows = first.length < PAGE_SIZE || first.some(isReady) ? first : await this.#pastBlocked(key);
    return { first, ready: rows.filter(isReady), readUntil: rows[PAGE_SIZE - 1]?.arrival };
  }

  /** The first rows whose other limit has room. It goes from one other limit to the next, and skips the rows of each. */
  async #pastBlocked(key: string): Promise<Row[]> {
    const queue = sql`FROM slots ${this.#db.dialect.indexedBy("slots_by_other")} WHERE ${IS_WAITING} AND limit_key = ${key}`;
    const ofFirst = (column: string): Sql =>
      sql`(SELECT ${raw(column)} ${queue} AND other_key = other ORDER BY arrival LIMIT 1)`;
    const open = await this.#db.all<{ other: string }>(sql`WITH RECURSIVE others (other) AS (
        SELECT min(other_key) ${queue}
        UNION ALL SELECT (SELECT min(other_key) ${queue} AND other_key > other) FROM others WHERE other IS NOT NULL
      ) SELECT other FROM others WHERE other = ${NO_KEY} OR ${ofFirst("other_capacity")} > ${countOf(raw("other"), this.#now)}
      ORDER BY ${ofFirst("arrival")} LIMIT ${PAGE_SIZE}`);
    const pages = await Promise.all(
      open.map(({ other }) => this.#page("slots_by_other", sql`limit_key = ${key} AND other_key = ${other}`)),
    );
    const rows = pages.flat().sort(byArrival).slice(0, PAGE_SIZE);
    await this.#count(rows);
    return rows;
  }

  #page(index: string, condition: Sql): Promise<Row[]> {
    return this.#db.all(sql`SELECT ${COLUMNS} FROM slots ${this.#db.dialect.indexedBy(index)}
      WHERE ${IS_WAITING} AND ${condition} ORDER BY arrival LIMIT ${PAGE_SIZE}`);
  }

  async #count(rows: readonly Row[]): Promise<void> {
    const keys = keysOf(rows).filter((key) => !this.taken.has(key));
    if (keys.length === 0) return;
    const counts = await this.#db.all<{ key: string; taken: number; ends: number | null }>(
      sql`SELECT limit_key AS key, count(*) AS taken, min(ends_at) AS ends FROM slots
        WHERE ${isTaken(this.#now)} AND limit_key ${this.#db.dialect.anyOf(keys)} GROUP BY limit_key`,
    );
    for (const key of keys) this.taken.set(key, 0);
    for (const { key, taken, ends } of counts) {
      this.taken.set(key, taken);
      if (ends !== null) this.periodEnds.set(key, ends);
    }
  }
}

/** The limits that have a waiter who could go, the longest wait first. Unlike the rest, this reads every waiter. */
export async function keysWithReady(db: Database, now: number, limit: number): Promise<string[]> {
  const rows = await db.all<{ key: string }>(sql`WITH counts AS (
      SELECT limit_key AS key, count(*) AS taken FROM slots WHERE ${isTaken(now)} GROUP BY limit_key
    ) SELECT limit_key AS key FROM slots
      LEFT JOIN counts own ON own.key = limit_key LEFT JOIN counts other ON other.key = other_key
    WHERE ${IS_WAITING} AND capacity > coalesce(own.taken, 0) AND (other.taken IS NULL OR other_capacity > other.taken)
    GROUP BY limit_key ORDER BY min(arrival) LIMIT ${limit}`);
  return rows.map(({ key }) => key);
}

function isTaken(now: number): Sql {
  return sql`${IS_TAKEN} AND (ends_at IS NULL OR ends_at > ${now})`;
}

function countOf(key: Sql, now: number): Sql {
  return sql`(SELECT count(*) FROM slots WHERE ${isTaken(now)} AND limit_key = ${key})`;
}

export function limitsOf({ limit_key, capacity, other_key, other_capacity }: Row): Limit[] {
  const own = { key: limit_key, max: capacity };
  return other_key === NO_KEY ? [own] : [own, { key: other_key, max: other_capacity }];
}

export function keysOf(rows: readonly Row[]): string[] {
  return [...new Set(rows.flatMap(limitsOf).map(({ key }) => key))];
}

export function hasRoom(row: Row, taken: ReadonlyMap<string, number>): boolean {
  return limitsOf(row).every(({ key, max }) => (taken.get(key) ?? 0) < max);
}

export function byArrival(a: Row, b: Row): number {
  return a.arrival < b.arrival ? -1 : 1;
}
