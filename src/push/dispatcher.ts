import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import type { Webhook } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import type { Courier } from "./courier.ts";
import type { PushSettings } from "./settings.ts";

/** To all destinations together, so that webhooks cannot use up the process's file descriptors. */
const MOST_REQUESTS = 1024;
/** Past this many, there is room only for a destination that has no request open. */
const MOST_SHARED = MOST_REQUESTS / 2;
const RETRY_AFTER = 1000;
/** Looking this often keeps retries on time when the machine sleeps or its clock is set. */
const LONGEST_NAP = 60_000;

/** One origin that has something to be delivered. */
interface Destination {
  origin: string;
  /** The webhooks that are being attempted. Each has at most one request open, which keeps its order. */
  busy: Set<string>;
  timer?: NodeJS.Timeout;
  looking: boolean;
  /** Something changed during the look, so another must follow. */
  stale: boolean;
}

/** Decides when webhooks are attempted. Each destination has a line and caps of its own, so none waits for another. */
export class Dispatcher {
  readonly #store: Store;
  readonly #courier: Courier;
  readonly #concurrency: number;
  readonly #rate: RateLimiterMemory;
  readonly #log: Logger;
  readonly #destinations = new Map<string, Destination>();
  /** Those that found no room under `MOST_REQUESTS`, in the order of their coming. */
  readonly #crowdedOut = new Set<string>();
  readonly #attempts = new Set<Promise<void>>();
  readonly #abort = new AbortController();
  #unwatch: (() => void) | undefined;

  constructor(store: Store, courier: Courier, { concurrency, perSecond }: PushSettings, log: Logger) {
    this.#store = store;
    this.#courier = courier;
    this.#concurrency = concurrency;
    this.#rate = new RateLimiterMemory({ points: perSecond, duration: 1 });
    this.#log = log;
    setMaxListeners(0, this.#abort.signal);
  }

  start(): void {
    this.#unwatch = this.#store.outbox.watch((origin) => void this.#wake(origin));
    void this.#wakeAll();
  }

  async #wakeAll(): Promise<void> {
    while (this.#unwatch) {
      try {
        for (const origin of await this.#store.outbox.destinations()) void this.#wake(origin);
        return;
      } catch (error) {
        await delay(this.#recover(error), undefined, { ref: false });
      }
    }
  }

  /** Begins nothing more, and resolves when the attempts that are under way have ended. */
  async drain(): Promise<void> {
    this.#unwatch?.();
    this.#unwatch = undefined;
    for (const { timer } of this.#destinations.values()) clearTimeout(timer);
    await Promise.all(this.#attempts);
  }

  /** Cuts the attempts short. The next start repeats them. */
  abort(): void {
    this.#abort.abort();
  }

  async #wake(origin: string): Promise<void> {
    const destination = this.#destinations.get(origin) ?? { origin, busy: new Set(), looking: false, stale: false };
    this.#destinations.set(origin, destination);
    destination.stale = true;
    if (destination.looking) return;
    destination.looking = true;
    clearTimeout(destination.timer);
    let nap: number | undefined;
    while (destination.stale && this.#unwatch) {
      destination.stale = false;
      nap = await this.#look(destination).catch((error: unknown) => this.#recover(error));
    }
    destination.looking = false;
    if (nap !== undefined && this.#unwatch) {
      destination.timer = setTimeout(() => void this.#wake(origin), Math.min(nap, LONGEST_NAP)).unref();
    } else if (destination.busy.size === 0) {
      this.#destinations.delete(origin);
    }
    this.#passOn();
  }

  #passOn(): void {
    const [next] = this.#crowdedOut;
    if (next === undefined || this.#attempts.size >= MOST_REQUESTS) return;
    this.#crowdedOut.delete(next);
    void this.#wake(next);
  }

  /** Begins what is due. Resolves to the milliseconds until more is, unless something else will wake it. */
  async #look(destination: Destination): Promise<number | undefined> {
    const { origin, busy } = destination;
    if (busy.size >= this.#concurrency) return undefined;
    // An attempt may end during the read, which then shows its webhook as it no longer is.
    const attempted = new Set(busy);
    for (const webhook of await this.#store.outbox.waiting(origin, this.#concurrency + 1)) {
      if (attempted.has(keyOf(webhook))) continue;
      if (busy.size >= this.#concurrency) break;
      if (webhook.dueAt > Date.now()) return webhook.dueAt - Date.now();
      if (busy.size > 0 && this.#attempts.size >= MOST_SHARED) break;
      if (this.#attempts.size >= MOST_REQUESTS) {
        this.#crowdedOut.add(origin);
        break;
      }
      const refusal = await this.#rate.consume(origin).then(
        () => undefined,
        (result: RateLimiterRes) => result,
      );
      if (refusal) return refusal.msBeforeNext;
      if (this.#unwatch) this.#begin(destination, webhook);
    }
    return undefined;
  }

  #begin({ origin, busy }: Destination, webhook: Webhook): void {
    busy.add(keyOf(webhook));
    const attempt = this.#courier
      .attempt(webhook, this.#abort.signal)
      .catch((error: unknown) => (this.#unwatch ? delay(this.#recover(error), undefined, { ref: false }) : undefined))
      .then(() => {
        this.#attempts.delete(attempt);
        busy.delete(keyOf(webhook));
        this.#passOn();
        void this.#wake(origin);
      });
    this.#attempts.add(attempt);
  }

  /** The notification is still in the outbox, so all it takes is to wait and look again. */
  #recover(error: unknown): number {
    // A store that cannot write has said so itself, once.
    if (this.#unwatch && this.#store.healthy) this.#log.error({ error: describeError(error) }, "Cannot push");
    return RETRY_AFTER;
  }
}

function keyOf({ taskId, id }: Webhook): string {
  return `${taskId} ${id}`;
}
