import { setImmediate as nextTurn } from "node:timers/promises";
import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import { Tally } from "../../engine/tally.ts";
import type { Counters, Rate, RateWindow } from "../counters.ts";
import { RowWrites } from "../row-writes.ts";
import { upsertInto } from "../schema.ts";

const PUT_WINDOW = upsertInto("rate_windows");

/** Only this process uses the file, so counts are checked in memory and leases need no table. */
export class SqliteCounters implements Counters {
  readonly #read: (query: Sql) => RateWindow[];
  readonly #write: (rows: RowWrites) => Promise<unknown>;
  readonly #unsaved = new Map<string, RateWindow>();
  readonly #leases = new Tally();
  #saving: Promise<void> | undefined;

  constructor(read: (query: Sql) => RateWindow[], write: (rows: RowWrites) => Promise<unknown>) {
    this.#read = read;
    this.#write = write;
  }

  now(): number {
    return Date.now();
  }

  async consume(rates: readonly Rate[], now: number): Promise<RateWindow[]> {
    const current = rates.map((rate) => ({ max: rate.max, window: this.#windowOf(rate, now) }));
    const full = current.flatMap(({ max, window }) => (window.count >= max ? window : []));
    if (full.length > 0) return full;
    for (const { window } of current) this.#unsaved.set(window.key, { ...window, count: window.count + 1 });
    // The counts of one event loop turn share a transaction.
    this.#saving ??= nextTurn().then(() => this.save());
    await this.#saving;
    return [];
  }

  async lease(key: string, max: number): Promise<(() => void) | undefined> {
    if ((this.#leases.get(key) ?? 0) >= max) return undefined;
    this.#leases.add(key, 1);
    return () => this.#leases.add(key, -1);
  }

  async save(): Promise<void> {
    this.#saving = undefined;
    const [windows, rows] = [[...this.#unsaved.values()], new RowWrites()];
    for (const { key, count, endsAt } of windows) rows.add(PUT_WINDOW, [key, count, endsAt]);
    try {
      if (!rows.isEmpty) await this.#write(rows);
      for (const window of windows) if (this.#unsaved.get(window.key) === window) this.#unsaved.delete(window.key);
    } catch {
      // Callers must still be able to read on a full disk. The counts stay in memory until the next save.
    }
  }

  #windowOf({ key, per }: Rate, now: number): RateWindow {
    const last =
      this.#unsaved.get(key) ??
      this.#read(sql`SELECT key, count, ends_at AS endsAt FROM rate_windows WHERE key = ${key}`)[0];
    return last && last.endsAt > now ? last : { key, count: 0, endsAt: now + per };
  }
}
