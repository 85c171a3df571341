/** Grants the free slots of each limit to those who have waited longest, over all replicas. */

import sql, { join, raw, type Sql } from "sql-template-tag";
import { ifDamaged } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { tryParseJson } from "../../protocol/json.ts";
import { setMark } from "../../store/marks.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { choose } from "./choice.ts";
import { NO_KEY, RELEASE, STAGE } from "./slot-rows.ts";
import { COLUMNS, keysOf, keysWithReady, type Row, Waiters } from "./waiters.ts";

/** One pass begins with this many limits. */
const MAX_KEYS = 16;
const SWEEP_MS = 1000;
const MAX_SWEPT_KEYS = 256;
/** The sweep's search reads every waiter. So it rests this many times as long as it took, up to `MAX_REST_MS`. */
const REST_FACTOR = 200;
const MAX_REST_MS = 15_000;
/** A slot that is not taken up for this long goes to the next in the queue. No worker may have its task's agent. */
const MAX_GRANT_MS = 30_000;

/** `stage + 0` keeps the planner on the primary key. */
const IS_QUEUED = raw(`stage + 0 IN (${STAGE.waiting}, ${STAGE.reserved}, ${STAGE.deferred})`);

/** Tells a task of its ticket. Returns `false` if the task no longer has that ticket. */
type NotifyTask = (tx: Transaction, ticket: string, wait: string | undefined, change: "granted" | "revoked") => boolean;

export class SlotQueue {
  readonly #env: FeatureEnvironment;
  readonly #notify: NotifyTask;
  readonly #changed = new Set<string>();
  /** The pass that has not begun, and the latest one. */
  #next: Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();
  #searchAt = 0;

  constructor(env: FeatureEnvironment, notify: NotifyTask) {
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
    const waiters = new Waiters(store.db, tasks.now());
    const { chosen, overtaken, mayHaveMore } = await choose(waiters, keys);
    // A rate gets a slot back when a period ends.
    for (const [key, at] of waiters.periodEnds) alarms.set(`rate ${key}`, at, async () => this.serve([key]));
    if (chosen.length === 0) return;
    // These go first, so that they are in the queues of their rates before any slot of those is given away.
    const reserving = chosen.filter(({ next_key }) => next_key !== null);
    if (reserving.length > 0) {
      await this.#take(
        waiters,
        reserving,
        byKind(STAGE.reserved, STAGE.waiting),
        sql`stage + 0 = ${byKind(STAGE.waiting, STAGE.deferred)}`,
      );
      return this.serve([...waiters.fronts.keys(), ...reserving.flatMap(({ next_key }) => next_key ?? [])]);
    }

    const deferrals = overtaken.length > 0 ? [this.#deferRates(overtaken)] : [];
    const tickets = await this.#take(waiters, chosen, sql`${STAGE.granted}`, IS_QUEUED, ...deferrals);
    await Promise.all(chosen.map((row) => tickets.has(row.ticket) && this.#notifyTask(row, "granted")));
    if (mayHaveMore || tickets.size < chosen.length) this.serve([...waiters.fronts.keys()]);
    if (overtaken.length > 0) this.serve(keysOf(overtaken));
  }

  /** Moves their rows that meet `condition` to `stage`, unless a slot has gone meanwhile. Resolves to their tickets. */
  async #take(waiters: Waiters, rows: Row[], stage: Sql, condition: Sql, ...more: Sql[]): Promise<Set<string>> {
    const { store, tasks } = this.#env;
    const isNoFuller = keysOf(rows).map((key) => waiters.isNoFuller(key));
    // The mark is a lock, so that no two replicas give the same slot away.
    const [, moved = []] = await store.db.transaction<{ ticket: string }>(
      setMark(["slots"], 0),
      sql`UPDATE slots SET stage = ${stage}, since = ${tasks.now()}
        WHERE ${this.#isAmong(rows)} AND ${condition} AND ${join(isNoFuller, " AND ")} RETURNING ticket`,
      ...more,
    );
    return new Set(moved.map(({ ticket }) => ticket));
  }

  /** From now on these tickets wait for their concurrency alone, and then for their rate. */
  #deferRates(rows: readonly Row[]): Sql {
    return sql`UPDATE slots SET stage = ${byKind(STAGE.waiting, STAGE.deferred)},
        next_key = CASE WHEN is_rate = 0 THEN other_key END, other_key = ${NO_KEY}
      WHERE ${this.#isAmong(rows)} AND stage + 0 = ${STAGE.waiting} AND other_key <> ${NO_KEY}`;
  }

  #isAmong(rows: readonly Row[]): Sql {
    const { anyOf } = this.#env.store.db.dialect;
    return sql`task_id ${anyOf(rows.map((row) => row.task_id))} AND ticket ${anyOf(rows.map((row) => row.ticket))}`;
  }

  async #notifyTask(row: Row, change: "granted" | "revoked"): Promise<void> {
    const { tasks } = this.#env;
    const wait = tryParseJson(row.wait);
    const notified = await tasks
      .apply(row.task_id, (tx) => this.#notify(tx, row.ticket, typeof wait === "string" ? wait : undefined, change))
      .catch(ifDamaged(undefined));
    if (notified?.result) return;
    await tasks.writeRows([[RELEASE, [row.task_id, row.ticket]]]);
    this.serve(keysOf([row]));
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
    await Promise.all(stale.map((row) => this.#notifyTask(row, isLost(row) ? "revoked" : "granted")));

    if (now < this.#searchAt) return;
    const began = tasks.now();
    const keys = await keysWithReady(db, now, MAX_SWEPT_KEYS);
    this.#searchAt = began + Math.min(REST_FACTOR * (tasks.now() - began), MAX_REST_MS);
    if (keys.length > 0) this.serve(keys);
  }
}

/** One stage for the row of a ticket's concurrency, and another for that of its rate. */
function byKind(concurrency: number, rate: number): Sql {
  return raw(`CASE WHEN is_rate = 1 THEN ${rate} ELSE ${concurrency} END`);
}
