/** Keeps new messages from crowding out the work that was taken already. */
import { type A2AError, BACKLOG_FULL, unavailable } from "../../protocol/errors.ts";
import { inScope } from "../scope.ts";

/** The CPU time, in milliseconds, at which a turn of the event loop is too long for all else that waits for the next. */
const LONG_TURN = 50;
/** The bounds on how many messages begin in one turn. */
const FEWEST = 2;
const MOST = 128;
/** How long a count of the store's queue is believed when it is a reason to refuse, and when it is not. */
const FRESH = 100;
const STALE = 1000;

export interface ThrottleOptions {
  /** How many messages and tasks may wait together. */
  backlog: number;
  /** How many tasks in the store wait for a runner, counted up to `backlog`. */
  countQueued: () => Promise<number>;
}

/**
 * Each turn of the event loop begins only as many messages as keep it short, and the rest stand in line. Those and the
 * tasks that wait for a runner are the backlog. Only its size refuses a message, so a machine that stalls refuses none.
 */
export class Throttle {
  readonly #options: ThrottleOptions;
  /** Messages that were let in, and are not stored yet. */
  #arriving = 0;

  /** The last count, and the messages stored since. Their sum is the most that this process can have queued. */
  #queued = 0;
  #storedSince = 0;
  #countedAt = -Infinity;
  #counting: Promise<void> | undefined;

  readonly #line: (() => void)[] = [];
  #allowance = MOST / 2;
  #begun = 0;
  #cpuAtStart = 0;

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
      if (this.#begun === 0) this.#openTurn();
      if (this.#begun < this.#allowance) this.#begun++;
      else {
        await new Promise<void>((resolve) => this.#line.push(resolve));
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

  #openTurn(): void {
    this.#cpuAtStart = cpuTime();
    inScope(undefined, () => setImmediate(() => this.#closeTurn()));
  }

  /** By CPU time, as a turn that waited for a slow disk is a reason to commit more at once, and not less. */
  #closeTurn(): void {
    if (cpuTime() - this.#cpuAtStart > LONG_TURN) this.#allowance = Math.max(FEWEST, this.#allowance >> 1);
    else if (this.#line.length > 0) this.#allowance = Math.min(MOST, Math.ceil(this.#allowance * 1.25));
    const next = this.#line.splice(0, this.#allowance);
    this.#begun = next.length;
    if (next.length > 0) this.#openTurn();
    for (const begin of next) begin();
  }
}

function cpuTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function overloaded(backlog: number): A2AError {
  const why = `The server is overloaded: ${backlog} messages and tasks wait already, which is the limit (backlog).`;
  return unavailable(why, { metadata: { cause: BACKLOG_FULL } });
}
