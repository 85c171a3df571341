import type { Burst } from "./branches.ts";

interface Read {
  /** The calling code's burst. The code continues in it, because the queue's order decides when, and not timing. */
  burst: Burst;
  /** Set once the value is there. */
  settle?: () => void;
  reject: (error: unknown) => void;
}

/**
 * Values that the code awaits and that are not journaled, such as an artifact's content. Reads resolve in call order
 * and before any further result, so their duration cannot affect a replay.
 */
export class Reads {
  readonly #queue: Read[] = [];
  readonly #onLoaded: () => void;
  #loading: Promise<void> = Promise.resolve();

  constructor(onLoaded: () => void) {
    this.#onLoaded = onLoaded;
  }

  get pending(): boolean {
    return this.#queue.length > 0;
  }

  get ready(): boolean {
    return this.#queue[0]?.settle !== undefined;
  }

  add<Value>(
    burst: Burst,
    load: () => Promise<Value>,
    resolve: (value: Value) => void,
    reject: (error: unknown) => void,
  ): void {
    const read: Read = { burst, reject };
    this.#queue.push(read);
    this.#loading = this.#loading.then(async () => {
      read.settle = await load().then(
        (value) => () => resolve(value),
        (error: unknown) => () => reject(error),
      );
      this.#onLoaded();
    });
  }

  /** Removes the first read, if its value is there. */
  take(): { burst: Burst; settle: () => void } | undefined {
    const { burst, settle } = this.#queue[0] ?? {};
    if (!burst || !settle) return undefined;
    this.#queue.shift();
    return { burst, settle };
  }

  failAll(error: unknown): void {
    for (const { reject } of this.#queue.splice(0)) reject(error);
  }
}
