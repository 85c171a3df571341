import { randomUUID } from "node:crypto";
import type pg from "pg";
import { startThread } from "../threads.ts";
import type { Address } from "./address.ts";
import type { Connections } from "./connections.ts";
import { quietPool } from "./connections.ts";
import type { ThreadData } from "./heartbeat-thread.ts";
import type { Tls } from "./tls.ts";

const RENEW_MS = 1000;
const PULSE_MS = 250;
const EXPIRY_MS = 5000;
/** A longer gap between two renewals means that this replica was cut off, and the others may have been too. */
const MAX_GAP_MS = 3000;

/** It uses the database's clock, so that the replicas' clocks need not agree. */
const EXPIRY = `now() + interval '${EXPIRY_MS} ms'`;
/** `$2` says whether to remove the dead. The replica that has had its row the longest is the leader. */
const RENEWAL = `WITH renewed AS (
    INSERT INTO replicas VALUES ($1, ${EXPIRY}, $3) ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, agents = excluded.agents
  ), removed AS (
    DELETE FROM replicas WHERE $2 AND id IN (SELECT id FROM replicas WHERE expires_at < now() AND id <> $1 FOR UPDATE SKIP LOCKED) RETURNING id
  ) SELECT EXISTS (SELECT FROM removed) AS removed, pg_postmaster_start_time() > now() - interval '${EXPIRY_MS} ms' AS restarted,
    (SELECT id FROM (SELECT id, since FROM replicas WHERE id NOT IN (SELECT id FROM removed) UNION ALL SELECT $1, now()) live
     ORDER BY since, id LIMIT 1) = $1 AS leads`;

/** A replica's row in the table `replicas`. Its claims are valid while it keeps renewing that row. */
export class Heartbeat {
  readonly id = randomUUID();
  /** A connection of its own, so that a flood of reads cannot make the replica look dead. */
  readonly #pool: pg.Pool;
  readonly #address: Address;
  /** What the row says that this replica serves. */
  readonly #offer: () => object;
  #stopThread: (() => Promise<unknown>) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #renewedAt = -Infinity;
  #cutOffAt = -Infinity;
  #stopped = false;

  constructor({ config, address }: Connections, offer: () => object) {
    this.#address = address;
    this.#offer = offer;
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

  /** Resolves after the first renewal. `onRenewal` learns whether this replica has just found another dead, and whether it leads. */
  async start(onRenewal: (renewal: { removed: boolean; leads: boolean }) => void): Promise<void> {
    // The store reports a database that is down, and the next renewal tries again.
    const result = await this.#pool
      .query(RENEWAL, [this.id, this.canJudge, JSON.stringify(this.#offer())])
      .catch(() => undefined);
    if (this.#stopped) return;
    const { removed, restarted, leads } = result?.rows[0] ?? {};
    const now = performance.now();
    if (!result || (this.#timer ? now - this.#renewedAt >= MAX_GAP_MS : restarted)) this.#cutOffAt = now;
    if (result) this.#renewedAt = now;
    this.#timer = setTimeout(() => void this.start(onRenewal), RENEW_MS).unref();
    if (result) onRenewal({ removed, leads });
  }

  /** Has a thread renew the row while this one is blocked, for up to `maxBlockedMs`. */
  renewWhileBlocked(maxBlockedMs: number): void {
    const { location, schema, tlsChoices, config } = this.#address;
    const pulse = new Int32Array(new SharedArrayBuffer(4));
    const renewal = { text: `UPDATE "${schema}".replicas SET expires_at = ${EXPIRY} WHERE id = $1`, values: [this.id] };
    const tlsChoice = tlsChoices.indexOf(config.ssl as Tls);
    const workerData: ThreadData = { pulse, maxBlockedMs, location, tlsChoice, renewal };
    const thread = startThread(import.meta.url, "./heartbeat-thread.js", workerData);
    const timer = setInterval(() => Atomics.add(pulse, 0, 1), PULSE_MS).unref();
    thread.unref();
    this.#stopThread = () => {
      clearInterval(timer);
      return thread.terminate();
    };
  }

  async stop(): Promise<void> {
    if (this.#stopped) return;
    this.#stopped = true;
    await this.#stopThread?.();
    if (this.#timer) await this.#pool.query("DELETE FROM replicas WHERE id = $1", [this.id]).catch(() => {});
    clearTimeout(this.#timer);
    await this.#pool.end();
  }
}
