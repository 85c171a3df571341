/** How much of the server one caller may take. */

import { hash } from "node:crypto";
import { type RateLimiterAbstract, RateLimiterRes } from "rate-limiter-flexible";
import type { z } from "zod";
import { type Caller, principalOf } from "../protocol/caller.ts";
import { type Duration, formatDuration } from "../protocol/duration.ts";
import { A2AError } from "../protocol/errors.ts";
import * as option from "../protocol/options.ts";
import type { EventStream } from "../runtime/reader.ts";
import type { Backend } from "./backend.ts";
import { whileOpen } from "./open-streams.ts";

/** Each is for one caller, and is off unless it is set. */
export interface QuotaOptions {
  /** How many requests in each `per`. */
  requests?: number;
  /** Default 1 minute. */
  per?: Duration;
  /** How many streams may be open at once. */
  streams?: number;
  /** How many tasks may be unfinished at once, with each agent. */
  tasks?: number;
}

export const quotasSchema = option.object({
  requests: option.count(1).optional(),
  per: option.duration.refine((ms) => ms >= 1000 && ms <= 86_400_000, "must be from a second to a day").default(60_000),
  streams: option.count(1).optional(),
  tasks: option.count(1).optional(),
});

type QuotaSettings = z.output<typeof quotasSchema>;

function keyOf(caller: Caller): string {
  return hash("sha256", JSON.stringify([caller.tenant, principalOf(caller)]), "base64url");
}

/** Requests, which all replicas count together, and streams, which each counts for itself. Tasks are the store's to count. */
export class Quotas {
  readonly #settings: QuotaSettings;
  readonly #requests: RateLimiterAbstract | undefined;
  readonly #streams = new Map<string, number>();

  constructor(settings: QuotaSettings, { rateLimiter }: Pick<Backend, "rateLimiter">) {
    const { requests, per } = settings;
    this.#settings = settings;
    this.#requests = requests ? rateLimiter({ points: requests, duration: per / 1000 }) : undefined;
  }

  async countRequest(caller: Caller): Promise<void> {
    await this.#requests?.consume(keyOf(caller)).catch((refusal: unknown) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      const { requests, per } = this.#settings;
      const message = `You are over the limit of ${requests} requests in ${formatDuration(per)} (quotas.requests). Wait, and send it again.`;
      throw new A2AError("RATE_LIMITED", message, { retryAfter: Math.max(refusal.msBeforeNext, 1) });
    });
  }

  /** Counts the stream from before it is opened, so that a refused send starts no task, until it ends or its caller goes. */
  async countStream(caller: Caller, gone: () => AbortSignal, open: () => Promise<EventStream>): Promise<EventStream> {
    const { streams: most } = this.#settings;
    if (most === undefined) return open();
    const key = keyOf(caller);
    if ((this.#streams.get(key) ?? 0) >= most) {
      const message = `You have ${most} open streams, which is the limit (quotas.streams). Close one, or poll.`;
      throw new A2AError("RATE_LIMITED", message, { retryAfter: 1000 });
    }
    return whileOpen(gone, open, (change) => this.#add(key, change));
  }

  #add(key: string, change: number): void {
    const open = (this.#streams.get(key) ?? 0) + change;
    if (open > 0) this.#streams.set(key, open);
    else this.#streams.delete(key);
  }
}
