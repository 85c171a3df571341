import { unavailable } from "../../protocol/errors.ts";
import type { Database } from "./database.ts";

const UNHEALTHY_FOR = 3000;

/** Runs inside the transaction, and returns what to do once it is on disk. */
type Write = () => () => void;

/**
 * Gathers the writes of one turn of the event loop into one transaction, so that they share one sync.
 * The transaction runs from start to end without yielding, which is why no read can see it half done.
 */
export class GroupCommit {
  readonly #database: Database;
  readonly #onFailure: (error: unknown) => void;
  #queue: { write: Write; reject: (error: unknown) => void }[] = [];
  #failedAt = -Infinity;

  /** `onFailure` hears of each transaction that was rolled back, before it counts against `healthy`. */
  constructor(database: Database, onFailure: (error: unknown) => void) {
    this.#database = database;
    this.#onFailure = onFailure;
  }

  /** By time, because a server that is reported unready gets no writes with which to prove itself again. */
  get healthy(): boolean {
    return performance.now() - this.#failedAt > UNHEALTHY_FOR;
  }

  /** `write` runs in the next transaction. What it returns runs after the commit, and gives the result. */
  add<Result>(write: () => () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#database.checkOpen();
      const settle: Write = () => {
        const committed = write();
        return () => {
          try {
            resolve(committed());
          } catch (error) {
            reject(error);
          }
        };
      };
      if (this.#queue.push({ write: settle, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  flush(): void {
    const batch = this.#queue;
    if (batch.length === 0) return;
    this.#queue = [];
    try {
      const committed = this.#database.transaction(() => batch.map(({ write }) => write()));
      for (const settle of committed) settle();
    } catch (cause) {
      this.#onFailure(cause);
      this.#failedAt = performance.now();
      const error = unavailable(
        "The server cannot write to its store at the moment, and kept nothing of this request.",
      );
      for (const { reject } of batch) reject(error);
    }
  }
}
