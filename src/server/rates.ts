/** Rate limits that apply across all replicas and restarts. */
import { hash } from "node:crypto";
import { z } from "zod";
import type { Duration } from "../protocol/duration.ts";
import { must } from "../protocol/fields.ts";
import * as option from "../protocol/options.ts";
import type { Counters, Rate } from "../store/counters.ts";
import { ratePeriod } from "./quota-settings.ts";

/**
 * At most `max` uses in each period `per`, which begins with the first use.
 * @example { key: "sms", max: 100, per: "1d" }
 */
export interface RateLimit {
  /** Says what is counted. Only its hash is stored. */
  key: string;
  max: number;
  /** From a second to a day. */
  per: Duration;
}

export interface RateExceeded {
  key: string;
  /** The milliseconds until its period ends. */
  retryAfter: number;
}

const MAX_REMEMBERED = 10_000;

export const rateLimitsSchema = z
  .array(option.object({ key: option.name, max: option.count(1), per: ratePeriod }), must("an array of rates"))
  .refine((rates) => new Set(rates.map(({ key }) => key)).size === rates.length, "must not have one key twice");

export class RateLimiter {
  readonly #counters: Counters;
  readonly #namespace: string;
  /** Windows that are known to be full. A count never falls, so a flood is refused without asking the store. */
  readonly #full = new Map<string, { count: number; endsAt: number }>();

  /** Each `namespace` has separate counts. */
  constructor(counters: Counters, namespace: string) {
    this.#counters = counters;
    this.#namespace = namespace;
  }

  /** Counts one use against all the rates, or none. If several are used up, returns the one that resets last. */
  async consume(rates: readonly Rate[]): Promise<RateExceeded | undefined> {
    if (rates.length === 0) return undefined;
    const now = this.#counters.now();
    const stored = rates.map((rate) => ({ ...rate, name: rate.key, key: this.#hash(rate) }));
    const exceeded = (): RateExceeded | undefined =>
      stored
        .flatMap(({ name, key, max }) => {
          const { count = 0, endsAt = 0 } = this.#full.get(key) ?? {};
          return count >= max && endsAt > now ? { key: name, retryAfter: endsAt - now } : [];
        })
        .sort((a, b) => b.retryAfter - a.retryAfter)[0];
    const known = exceeded();
    if (known) return known;
    const full = await this.#counters.consume(stored, now);
    if (full.length === 0) return undefined;
    if (this.#full.size > MAX_REMEMBERED) this.#full.clear();
    for (const window of full) this.#full.set(window.key, window);
    return exceeded();
  }

  /** The period is part of the hash, so changing it from a day to a minute takes effect at once. */
  #hash({ key, per }: Rate): string {
    return hash("sha256", JSON.stringify([this.#namespace, key, per]), "base64url");
  }
}
