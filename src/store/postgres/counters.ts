import { randomUUID } from "node:crypto";
import pg from "pg";
import type { Counters, Rate, RateWindow } from "../counters.ts";
import type { Connections } from "./connections.ts";

const RENEW_EVERY_MS = 3000;
/** By the database's clock, so that the replicas' clocks need not agree. */
const LEASE_END = "now() + interval '10 seconds'";

export class PostgresCounters implements Counters {
  readonly #db: Connections;
  /** The ids of this process's leases. */
  readonly #held = new Set<string>();
  readonly #releasing = new Set<Promise<unknown>>();
  readonly #renewal = setInterval(() => void this.#renew(), RENEW_EVERY_MS).unref();
  #renewing = false;

  constructor(db: Connections) {
    this.#db = db;
  }

  now(): number {
    return this.#db.clock.now();
  }

  consume(rates: readonly Rate[], now: number): Promise<RateWindow[]> {
    const rows = rates.map(({ key, max, per }) => `(${pg.escapeLiteral(key)}, ${max}, ${Math.ceil(now + per)})`);
    const given = `(VALUES ${rows}) given (key, max, ends_at)`;
    return this.#db.unsynced(
      // This locks every row, even one that it does not change, in the same order on all replicas.
      `INSERT INTO rate_windows SELECT key, 0, ends_at FROM ${given} ORDER BY key
       ON CONFLICT (key) DO UPDATE SET count = 0, ends_at = excluded.ends_at WHERE rate_windows.ends_at <= ${now}`,
      `WITH used_up AS (SELECT w.* FROM rate_windows w JOIN ${given} USING (key) WHERE count >= max),
       counted AS (
         UPDATE rate_windows w SET count = count + 1 FROM ${given} WHERE w.key = given.key AND NOT EXISTS (SELECT FROM used_up)
       )
       SELECT key, count, ends_at AS "endsAt" FROM used_up`,
    );
  }

  async lease(key: string, max: number): Promise<(() => void) | undefined> {
    // Wait for pending releases, so that a caller who closes one stream and opens another is not refused.
    await Promise.all(this.#releasing);
    const [id, literal] = [randomUUID(), pg.escapeLiteral(key)];
    const taken = await this.#db.unsynced(
      `SELECT pg_advisory_xact_lock(hashtextextended('${this.#db.address.schema} lease ' || ${literal}, 0))`,
      `INSERT INTO leases SELECT '${id}', ${literal}, ${LEASE_END}
       WHERE (SELECT count(*) FROM leases WHERE key = ${literal} AND expires_at > now()) < ${max} RETURNING id`,
    );
    if (taken.length === 0) return undefined;
    this.#held.add(id);
    return () => this.#release(id);
  }

  async close(): Promise<void> {
    clearInterval(this.#renewal);
    for (const id of this.#held) this.#release(id);
    await Promise.all(this.#releasing);
  }

  /** If the deletion fails, the lease expires, because it is no longer renewed. */
  #release(id: string): void {
    if (!this.#held.delete(id)) return;
    const deleted: Promise<unknown> = this.#db
      .unsynced(`DELETE FROM leases WHERE id = '${id}'`)
      .catch(() => {})
      .finally(() => this.#releasing.delete(deleted));
    this.#releasing.add(deleted);
  }

  async #renew(): Promise<void> {
    if (this.#held.size === 0 || this.#renewing) return;
    this.#renewing = true;
    // A failure has already been logged, and the next renewal tries again.
    await this.#db
      .unsynced(`UPDATE leases SET expires_at = ${LEASE_END} WHERE id = ANY ('{${[...this.#held]}}')`)
      .catch(() => {});
    this.#renewing = false;
  }
}
