/** Limits on what one caller may use. */

import { hash } from "node:crypto";
import type { EventStream } from "../engine/read/follow.ts";
import { type Caller, principalOf } from "../protocol/caller.ts";
import { formatDuration } from "../protocol/duration.ts";
import { A2AError } from "../protocol/errors.ts";
import type { Counters } from "../store/counters.ts";
import { whileOpen } from "./open-streams.ts";
import type { QuotaSettings } from "./quota-settings.ts";
import { RateLimiter } from "./rates.ts";

function keyOf(caller: Caller): string {
  return hash("sha256", JSON.stringify([caller.tenant, principalOf(caller)]), "base64url");
}

/** Enforces the request and stream quotas over all replicas. The task quota is enforced by the store. */
export class Quotas {
  readonly #settings: QuotaSettings;
  readonly #counters: Counters;
  readonly #requests: RateLimiter;

  constructor(settings: QuotaSettings, counters: Counters) {
    this.#settings = settings;
    this.#counters = counters;
    this.#requests = new RateLimiter(counters, "requests");
  }

  async countRequest(caller: Caller): Promise<void> {
    const { requests: max, per } = this.#settings;
    const exceeded = max !== undefined && (await this.#requests.consume([{ key: keyOf(caller), max, per }]));
    if (!exceeded) return;
    const message = `You are over the limit of ${max} requests in ${formatDuration(per)} (quotas.requests). Wait, and send it again.`;
    throw new A2AError("RATE_LIMITED", message, { retryAfter: exceeded.retryAfter });
  }

  /** Counts the stream until it ends. The count comes first, so that a refused send starts no task. */
  async countStream(caller: Caller, gone: () => AbortSignal, open: () => Promise<EventStream>): Promise<EventStream> {
    const { streams: max } = this.#settings;
    if (max === undefined) return open();
    // Created before the wait, so that it also reports a caller who disconnects meanwhile.
    const signal = gone();
    const release = await this.#counters.lease(keyOf(caller), max);
    if (!release) {
      const message = `You have ${max} open streams, which is the limit (quotas.streams). Close one, or poll.`;
      throw new A2AError("RATE_LIMITED", message, { retryAfter: 1000 });
    }
    return whileOpen(
      () => signal,
      open,
      (change) => change < 0 && release(),
    );
  }
}
