/** Keeps new messages from crowding out the work that was taken already. */
import { type A2AError, BACKLOG_FULL, unavailable } from "../../protocol/errors.ts";
import { Pacer } from "./pacer.ts";

/** How long a count of the store's queue is believed when it is a reason to refuse, and when it is not. */
const FRESH = 100;
const STALE = 1000;

interface ThrottleOptions {
  /** How many messages and tasks may wait together. */
  backlog: number;
  /** How many tasks in the store wait for a runner, counted up to `backlog`. */
  countQueued: () => Promise<number>;
}

/**
 * The messages in the pacer's line and the tasks that wait for a runner are the backlog. Only its size refuses a
 * message, so a machine that stalls refuses none.
 */
export class Throttle {
  readonly pacer = new Pacer();
  readonly #options: ThrottleOptions;
  /** Messages that were let in, and are not stored yet. */
  #arriving = 0;

  /** The last count, and the messages stored since. Their sum is the most that this process can have queued. */
  #queued = 0;
  #storedSince = 0;
  #countedAt = -Infinity;
  #counting: Promise<void> | undefined;

  constructor(options: ThrottleOptions) {
    this.#options = options;
  }

  /** Calls `take` when it is this message's turn, unless it rejects with `UNAVAILABLE`. */
  async pass<Result>(take: () => Promise<Result>, gone?: () => AbortSignal): Promise<Result> {
    const { backlog } = this.#options;
    const ahead = this.#arriving;
    if (ahead >= backlog) throw overloaded(backlog);
    this.#arriving++;
    try {
      const age = performance.now() - this.#countedAt;
      if (ahead + this.#queued + this.#storedSince >= backlog) {
        if (this.#queued > 0 && age < FRESH) throw overloaded(backlog);
        await this.#count();
        if (ahead + this.#queued >= backlog) throw overloaded(backlog);
      } else if (age > STALE) {
        // Other replicas and the agents' own work add to the queue too.
        void this.#count();
      }
      const turn = this.pacer.admit();
      if (turn) {
        await turn;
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
      // A store that is down says so when the message is written.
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
