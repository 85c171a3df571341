/** Refuses or delays new messages, so that they cannot starve the tasks that were already accepted. */
import { type A2AError, BACKLOG_FULL, unavailable } from "../../protocol/errors.ts";
import { Pacer } from "./pacer.ts";

/** How long a count of the store's queue is trusted: to refuse a message, and to accept one. */
const FRESH_MS = 100;
const STALE_MS = 1000;

interface ThrottleOptions {
  /** How many messages and tasks may wait together. */
  backlog: number;
  /** How many tasks in the store wait for a runner, counted up to `backlog`. */
  countQueued: () => Promise<number>;
}

/**
 * The backlog is the messages in the pacer's queue and the tasks that wait for a runner. Only its size refuses a
 * message, so a brief stall of the machine refuses none.
 */
export class Throttle {
  readonly pacer = new Pacer();
  readonly #options: ThrottleOptions;
  /** Messages that were let in, and are not stored yet. */
  #arriving = 0;

  /** The last count, and the messages stored since. Their sum is an upper bound on what this process has queued. */
  #queued = 0;
  #storedSince = 0;
  #countedAt = -Infinity;
  #counting: Promise<void> | undefined;

  constructor(options: ThrottleOptions) {
    this.#options = options;
  }

  /** Calls `take` when the pacer admits the message. Rejects with `UNAVAILABLE` if the backlog is full. */
  async pass<Result>(take: () => Promise<Result>, gone?: () => AbortSignal): Promise<Result> {
    const { backlog } = this.#options;
    const ahead = this.#arriving;
    if (ahead >= backlog) throw overloaded(backlog);
    this.#arriving++;
    try {
      const age = performance.now() - this.#countedAt;
      if (ahead + this.#queued + this.#storedSince >= backlog) {
        if (this.#queued > 0 && age < FRESH_MS) throw overloaded(backlog);
        await this.#count();
        if (ahead + this.#queued >= backlog) throw overloaded(backlog);
      } else if (age > STALE_MS) {
        // Other replicas and the agents' own work add to the queue too.
        void this.#count();
      }
      const admitted = this.pacer.admit();
      if (admitted) {
        await admitted;
        if (gone?.().aborted) throw unavailable("The connection closed before the message was taken.");
      }
      const result = await take();
      this.#storedSince++;
      return result;
    } finally {
      this.#arriving--;
    }
  }

  #count(): Promise<void> {
    const stored = this.#storedSince;
    this.#counting ??= this.#options
      .countQueued()
      // If the store is down, the write of the message reports it.
      .catch(() => 0)
      .then((queued) => {
        this.#queued = queued;
        this.#storedSince -= stored;
        this.#countedAt = performance.now();
        this.#counting = undefined;
      });
    return this.#counting;
  }
}

function overloaded(backlog: number): A2AError {
  const why = `The server is overloaded: ${backlog} messages and tasks wait already, which is the limit (backlog).`;
  return unavailable(why, { metadata: { cause: BACKLOG_FULL } });
}
