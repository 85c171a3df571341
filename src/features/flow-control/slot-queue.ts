/** Grants the free slots of each limit to those who have waited longest, over all replicas. */

import sql, { join, raw, type Sql } from "sql-template-tag";
import { ifDamaged } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { tryParseJson } from "../../protocol/json.ts";
import { setMark } from "../../store/marks.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { type Limit, RELEASE, STAGE } from "./slot-rows.ts";

/** One pass looks at the first waiters of this many limits, and at this many of each. */
const MAX_KEYS = 16;
const MAX_WAITERS = 64;
const SWEEP_MS = 1000;
/** A slot that is not taken up for this long goes to the next in the queue. No worker may have its task's agent. */
const MAX_GRANT_MS = 30_000;

const COLUMNS = raw("task_id, ticket, limit_key, capacity, other_key, other_capacity, arrival, wait, stage, since");
const IS_TAKEN = raw(`stage IN (${STAGE.granted}, ${STAGE.running}, ${STAGE.working})`);

interface Row {
  task_id: string;
  ticket: string;
  limit_key: string;
  capacity: number;
  other_key: string | null;
  other_capacity: number | null;
  arrival: string;
  wait: string;
  stage: number;
  since: number;
}

/** Tells a task of its ticket. Returns `false` if the task no longer has that ticket. */
export type Notify = (
  tx: Transaction,
  ticket: string,
  wait: string | undefined,
  news: "granted" | "revoked",
) => boolean;

export class SlotQueue {
  readonly #env: FeatureEnvironment;
  readonly #notify: Notify;
  readonly #changed = new Set<string>();
  /** The pass that has not begun, and the latest one. */
  #next: Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();

  constructor(env: FeatureEnvironment, notify: Notify) {
    this.#env = env;
    this.#notify = notify;
  }

  /** Resolves when what has been asked for so far is done. */
  get settled(): Promise<void> {
    return this.#last;
  }

  /** Grants what can be granted of these limits. If that fails, the sweep makes up for it. */
  serve(keys: readonly string[]): void {
    for (const key of keys) this.#changed.add(key);
    const before = this.#last;
    this.#next ??= this.#env.alarms.run(async () => {
      await before;
      this.#next = undefined;
      const changed = [...this.#changed];
      this.#changed.clear();
      while (changed.length > 0) await this.#grant(changed.splice(0, MAX_KEYS));
    });
    this.#last = this.#next;
  }

  /** For the leader: makes up for what a crash has lost. Returns the function that stops it. */
  startSweeping(): () => void {
    const { alarms, tasks } = this.#env;
    let stopped = false;
    const sweep = (): Promise<void> =>
      this.#sweep().finally(() => stopped || alarms.set("slots", tasks.now() + SWEEP_MS, sweep));
    alarms.set("slots", tasks.now() + SWEEP_MS, sweep);
    return () => {
      stopped = true;
    };
  }

  async #grant(keys: string[]): Promise<void> {
    const { store, tasks, alarms } = this.#env;
    const { db } = store;
    const firstOf = (key: string): Promise<Row[]> =>
      db.all(
        sql`SELECT ${COLUMNS} FROM slots WHERE stage = ${STAGE.waiting} AND limit_key = ${key} ORDER BY arrival LIMIT ${MAX_WAITERS}`,
      );
    const pages = await Promise.all(keys.map(firstOf));
    const waiters = [...new Map(pages.flat().map((row) => [row.ticket, row])).values()];
    if (waiters.length === 0) return;
    waiters.sort((a, b) => (a.arrival < b.arrival ? -1 : 1));

    const isTaken = sql`${IS_TAKEN} AND (ends_at IS NULL OR ends_at > ${tasks.now()})`;
    const counts = await db.all<{ key: string; taken: number; ends: number | null }>(
      sql`SELECT limit_key AS key, count(*) AS taken, min(ends_at) AS ends FROM slots
        WHERE ${isTaken} AND limit_key ${db.dialect.anyOf([...keysOf(waiters)])} GROUP BY limit_key`,
    );
    // A rate gets a slot back when a period ends.
    for (const { key, ends } of counts)
      if (ends !== null) alarms.set(`rate ${key}`, ends, async () => this.serve([key]));
    const before = new Map(counts.map(({ key, taken }) => [key, taken]));
    const chosen = choose(waiters, new Map(before));
    if (chosen.length === 0) return;

    const isNoFuller = Array.from(
      keysOf(chosen),
      (key) => sql`(SELECT count(*) FROM slots WHERE ${isTaken} AND limit_key = ${key}) <= ${before.get(key) ?? 0}`,
    );
    // The mark is a lock, so that no two replicas give the same slot away.
    const [, granted = []] = await db.transaction<{ ticket: string }>(
      setMark(["slots"], 0),
      sql`UPDATE slots SET stage = ${STAGE.granted}, since = ${tasks.now()}
        WHERE ${this.#isAmong(chosen)} AND stage + 0 = ${STAGE.waiting} AND ${join(isNoFuller, " AND ")} RETURNING ticket`,
    );
    const tickets = new Set(granted.map(({ ticket }) => ticket));
    await Promise.all(chosen.map((row) => tickets.has(row.ticket) && this.#tell(row, "granted")));
    const mayHaveMore = tickets.size < chosen.length || chosen.length >= MAX_WAITERS;
    if (mayHaveMore) this.serve(keys);
  }

  #isAmong(rows: readonly Row[]): Sql {
    const { anyOf } = this.#env.store.db.dialect;
    return sql`task_id ${anyOf(rows.map((row) => row.task_id))} AND ticket ${anyOf(rows.map((row) => row.ticket))}`;
  }

  async #tell(row: Row, news: "granted" | "revoked"): Promise<void> {
    const { tasks } = this.#env;
    const wait = tryParseJson(row.wait);
    const told = await tasks
      .apply(row.task_id, (tx) => this.#notify(tx, row.ticket, typeof wait === "string" ? wait : undefined, news))
      .catch(ifDamaged(undefined));
    if (told?.result) return;
    await tasks.writeRows([[RELEASE, [row.task_id, row.ticket]]]);
    this.serve([...keysOf([row])]);
  }

  async #sweep(): Promise<void> {
    const { store, tasks, agents } = this.#env;
    const { db } = store;
    if ((await db.all(sql`SELECT 1 FROM slots LIMIT 1`)).length === 0) return;
    const now = tasks.now();
    const hasEnded = sql`FROM slots WHERE stage = ${STAGE.running} AND ends_at <= ${now}`;
    if ((await db.all(sql`SELECT 1 ${hasEnded} LIMIT 1`)).length > 0) await db.transaction(sql`DELETE ${hasEnded}`);

    // A task that is claimed again gives its slots up itself. These may never be.
    const isAlive = store.shared
      ? sql`runner IN (SELECT id FROM replicas)`
      : sql`agent ${db.dialect.anyOf([...agents.keys()])}`;
    const stale =
      await db.all<Row>(sql`SELECT ${COLUMNS} FROM slots WHERE stage = ${STAGE.granted} AND since < ${now - SWEEP_MS}
      UNION ALL SELECT ${COLUMNS} FROM slots WHERE stage = ${STAGE.running} AND ends_at IS NULL
        AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task_id AND ${isAlive})
      UNION ALL SELECT ${COLUMNS} FROM slots WHERE task_id IN (SELECT task_id FROM damaged) AND ends_at IS NULL`);
    const isLost = ({ stage, since }: Row): boolean => stage !== STAGE.granted || since < now - MAX_GRANT_MS;
    await Promise.all(stale.map((row) => this.#tell(row, isLost(row) ? "revoked" : "granted")));

    const withRoom = await db.all<{ key: string }>(sql`SELECT limit_key AS key
      FROM (SELECT limit_key, max(capacity) AS capacity FROM slots WHERE stage = ${STAGE.waiting} GROUP BY limit_key) waited
      WHERE capacity > (SELECT count(*) FROM slots WHERE ${IS_TAKEN} AND limit_key = waited.limit_key
        AND (ends_at IS NULL OR ends_at > ${now}))`);
    this.serve(withRoom.map(({ key }) => key));
  }
}

function limitsOf({ limit_key, capacity, other_key, other_capacity }: Row): Limit[] {
  const own = { key: limit_key, max: capacity };
  return other_key === null ? [own] : [own, { key: other_key, max: other_capacity ?? 0 }];
}

function keysOf(rows: readonly Row[]): Set<string> {
  return new Set(rows.flatMap(limitsOf).map(({ key }) => key));
}

/** A waiter that lacks one of its two limits takes neither, so it keeps nobody from the other. */
function choose(waiters: readonly Row[], taken: Map<string, number>): Row[] {
  return waiters.filter((row) => {
    const limits = limitsOf(row);
    if (limits.some(({ key, max }) => (taken.get(key) ?? 0) >= max)) return false;
    for (const { key } of limits) taken.set(key, (taken.get(key) ?? 0) + 1);
    return true;
  });
}
