/** Refuses or delays new messages, so that they cannot starve the tasks that were already accepted. */
import { Tally } from "../../engine/tally.ts";
import { type A2AError, BACKLOG_FULL, unavailable } from "../../protocol/errors.ts";
import { Pacer } from "./pacer.ts";

/** How long a count of the store's queue is trusted: to refuse a message, and to accept one. */
const FRESH_MS = 100;
const STALE_MS = 1000;

interface ThrottleOptions {
  /** How many messages and tasks may wait together. */
  backlog: number;
  /** Counts the tasks in the store that wait for a runner, for each caller. */
  countQueued: () => Promise<Map<string, number>>;
}

/** While the backlog is full, a caller is still served if it has less than this part of it. */
const SHARE = 1 / 50;
const MIN_SHARES = 8;

/**
 * The backlog is the messages in the pacer's queue and the tasks that wait for a runner. Only its size refuses a
 * message, so a brief stall of the machine refuses none.
 */
export class Throttle {
  readonly pacer = new Pacer();
  readonly #options: ThrottleOptions;
  /** Messages that were let in, and are not stored yet. */
  readonly #arriving = new Tally();

  /** The last count, and the messages stored since. Their sum is an upper bound on what this process has queued. */
  #queued = new Tally();
  readonly #storedSince = new Tally();
  #countedAt = -Infinity;
  #counting: Promise<void> | undefined;

  constructor(options: ThrottleOptions) {
    this.#options = options;
  }

  /** Calls `take` when the pacer admits the message. Rejects with `UNAVAILABLE` if the backlog is full. */
  async pass<Result>(caller: string, take: () => Promise<Result>, gone?: () => AbortSignal): Promise<Result> {
    const { backlog } = this.#options;
    const ahead = { all: this.#arriving.total, own: this.#arriving.get(caller) ?? 0 };
    if (ahead.all >= backlog && !this.#hasShareLeft(caller, ahead.own)) throw overloaded(backlog);
    this.#arriving.add(caller, 1);
    try {
      const age = performance.now() - this.#countedAt;
      if (ahead.all + this.#queued.total + this.#storedSince.total >= backlog) {
        // What a quiet caller has stored since the count may have started already.
        const isQuiet = this.#storedSince.has(caller) && !this.#queued.has(caller);
        const isFresh = this.#queued.total > 0 && age < FRESH_MS && !isQuiet;
        if (!isFresh) await this.#count();
        const isFull = isFresh || ahead.all + this.#queued.total >= backlog;
        if (isFull && !this.#hasShareLeft(caller, ahead.own)) throw overloaded(backlog);
      } else if (age > STALE_MS) {
        // Other replicas and the agents' own work add to the queue too.
        void this.#count();
      }
      const admitted = this.pacer.admit(caller);
      if (admitted) {
        await admitted;
        if (gone?.().aborted) throw unavailable("The connection closed before the message was taken.");
      }
      const result = await take().finally(this.pacer.begin());
      this.#storedSince.add(caller, 1);
      return result;
    } finally {
      this.#arriving.add(caller, -1);
    }
  }

  /** The shares of all callers together are bounded too, by a second backlog. */
  #hasShareLeft(caller: string, arriving: number): boolean {
    const { backlog } = this.#options;
    const share = Math.ceil(backlog * SHARE);
    if (arriving + (this.#queued.get(caller) ?? 0) + (this.#storedSince.get(caller) ?? 0) >= share) return false;
    let inShares = 0;
    for (const tally of [this.#arriving, this.#queued])
      for (const count of tally.values()) inShares += Math.min(count, share);
    return inShares < Math.max(backlog, MIN_SHARES);
  }

  #count(): Promise<void> {
    this.#counting ??= this.#recount();
    return this.#counting;
  }

  async #recount(): Promise<void> {
    const stored = [...this.#storedSince];
    // If the store is down, the write of the message reports it.
    const queued = await this.#options.countQueued().catch(() => []);
    this.#queued = new Tally();
    for (const [caller, count] of queued) this.#queued.add(caller, count);
    for (const [caller, count] of stored) this.#storedSince.add(caller, -count);
    this.#countedAt = performance.now();
    this.#counting = undefined;
  }
}

function overloaded(backlog: number): A2AError {
  const why = `The server is overloaded: ${backlog} messages and tasks wait already, which is the limit (backlog).`;
  return unavailable(why, { metadata: { cause: BACKLOG_FULL } });
}
