/** How fast two clocks may drift apart: a millisecond in this many. */
const DRIFT = 2000;

/** The database's clock, as read from here. Every replica uses it, so their own clocks need not agree. */
export class DatabaseClock {
  /** The database's time is `performance.now()` plus `offset`, give or take `error`. */
  #best: { offset: number; error: number; at: number } | undefined;

  now(): number {
    const own = Date.now();
    if (!this.#best) return own;
    const time = performance.now() + this.#best.offset;
    // A clock that agrees is used as it is, so that times match those in the log.
    return Math.abs(time - own) <= this.#best.error + 2 ? own : Math.floor(time);
  }

  /** Call it when a query that was sent at `sentAt`, by `performance.now()`, has returned the database's time. */
  observe(time: number, sentAt: number): void {
    const at = performance.now();
    const error = (at - sentAt) / 2;
    const offset = time - sentAt - error;
    const best = this.#best;
    // A slow answer says little, so it counts only if it contradicts a better one.
    const bestError = best ? best.error + (at - best.at) / DRIFT : Infinity;
    if (!best || error <= bestError || Math.abs(offset - best.offset) > error + bestError)
      this.#best = { offset, error, at };
  }
}
