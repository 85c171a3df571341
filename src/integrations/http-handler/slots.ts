/** A semaphore: limits how many calls run at once. The others wait in first-in, first-out order. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(count: number) {
    this.#free = count;
  }

  get full(): boolean {
    return this.#free === 0;
  }

  /** Runs `work` in a free slot. Stops waiting for one when `signal` aborts. */
  async use<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    signal.throwIfAborted();
    if (this.full) await this.#acquire(signal);
    else this.#free--;
    try {
      signal.throwIfAborted();
      return await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  #acquire(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(leave);
        signal.removeEventListener("abort", leave);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal.addEventListener("abort", leave);
    });
  }
}
