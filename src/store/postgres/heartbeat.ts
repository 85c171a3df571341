import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { Connections } from "./connections.ts";
import { quietPool } from "./connections.ts";

const RENEW_MS = 1000;
const EXPIRY_MS = 5000;
/** A longer gap between two renewals means that this replica was cut off, and the others may have been too. */
const MAX_GAP_MS = 3000;

/** It uses the database's clock, so that the replicas' clocks need not agree. `$2` says whether to remove the dead. */
const RENEWAL = `WITH renewed AS (
    INSERT INTO replicas VALUES ($1, now() + interval '${EXPIRY_MS} ms') ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at
  ), removed AS (
    DELETE FROM replicas WHERE $2 AND id IN (SELECT id FROM replicas WHERE expires_at < now() AND id <> $1 FOR UPDATE SKIP LOCKED) RETURNING 1
  ) SELECT EXISTS (SELECT FROM removed) AS removed, pg_postmaster_start_time() > now() - interval '${EXPIRY_MS} ms' AS restarted`;

/** A replica's row in the table `replicas`. Its claims are valid while it keeps renewing that row. */
export class Heartbeat {
  readonly id = randomUUID();
  /** A connection of its own, so that a flood of reads cannot make the replica look dead. */
  readonly #pool: pg.Pool;
  #timer: NodeJS.Timeout | undefined;
  #renewedAt = -Infinity;
  #cutOffAt = -Infinity;
  #stopped = false;

  constructor({ config }: Connections) {
    this.#pool = quietPool({ ...config, max: 1, options: `${config.options} -c synchronous_commit=off` });
  }

  /**
   * Whether a missing row proves that its replica is dead. An outage of the database lets every row expire, so after one
   * the others get a whole expiry period to come back.
   */
  get canJudge(): boolean {
    const now = performance.now();
    return now - this.#renewedAt < MAX_GAP_MS && now - this.#cutOffAt > EXPIRY_MS;
  }

  /** Resolves after the first renewal. `onDeath` is called when this replica is the first to find another dead. */
  async start(onDeath: () => void): Promise<void> {
    // The store reports a database that is down, and the next renewal tries again.
    const result = await this.#pool.query(RENEWAL, [this.id, this.canJudge]).catch(() => undefined);
    if (this.#stopped) return;
    const { removed, restarted } = result?.rows[0] ?? {};
    const now = performance.now();
    if (!result || (this.#timer ? now - this.#renewedAt >= MAX_GAP_MS : restarted)) this.#cutOffAt = now;
    if (result) this.#renewedAt = now;
    this.#timer = setTimeout(() => void this.start(onDeath), RENEW_MS).unref();
    if (removed) onDeath();
  }

  async stop(): Promise<void> {
    if (this.#stopped) return;
    this.#stopped = true;
    if (this.#timer) await this.#pool.query("DELETE FROM replicas WHERE id = $1", [this.id]).catch(() => {});
    clearTimeout(this.#timer);
    await this.#pool.end();
  }
}
