/** The limits that generated steps share, and the provider that sees whether they keep them. */

const PERIOD_MS = 60_000;
const concurrency = { key: "bank", max: 1 };
const rate = { key: "mail", max: 2, per: PERIOD_MS };

export const LIMITS = { concurrency: { concurrency }, rate: { rate }, both: { concurrency, rate } };

export class Provider {
  #running = new Set();
  #starts = [];
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** Returns the function that ends the attempt. One that is aborted, or whose process is gone, no longer counts. */
  begin(path, limits, process, signal) {
    const { now, oracle, count } = this.#world;
    const attempt = { path, isLive: () => process.alive && !signal.aborted };
    if (!limits || !attempt.isLive()) return () => {};
    count("limited attempts");
    if (limits.concurrency) {
      const others = [...this.#running].filter(({ isLive }) => isLive());
      if (others.length >= concurrency.max)
        oracle.wrong("over the concurrency", `${path} ran beside ${others[0].path}`);
      this.#running.add(attempt);
    }
    if (limits.rate) {
      this.#starts.push(now);
      const recent = this.#starts.filter((at) => at > now - PERIOD_MS).length;
      if (recent > rate.max) oracle.wrong("over the rate", `${path} was attempt ${recent} of its period`);
      if (this.#starts.at(-1 - rate.max) === now - PERIOD_MS) count("waits for a rate");
    }
    return () => this.#running.delete(attempt);
  }
}
