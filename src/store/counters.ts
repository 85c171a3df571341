/** The counts behind rates and quotas, which all the processes of a store share. */

/** A window begins with its first use, and lasts `per` milliseconds. `key` is a hash, so no name is stored. */
export interface Rate {
  key: string;
  max: number;
  per: number;
}

export interface RateWindow {
  key: string;
  count: number;
  endsAt: number;
}

/** Counts are written without a disk sync. They survive a killed process, but a power cut may lose the latest. */
export interface Counters {
  /** The time by the store's clock. */
  now(): number;
  /** Adds one to each rate, unless any is at its `max`. Then it changes nothing, and resolves to the windows that are full. */
  consume(rates: readonly Rate[], now: number): Promise<RateWindow[]>;
  /**
   * Takes one of the key's `max` leases, if one is free, and resolves to a function that releases it. A dead process's
   * leases expire.
   */
  lease(key: string, max: number): Promise<(() => void) | undefined>;
}
