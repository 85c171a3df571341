import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import type { Store } from "../../store/store.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import type { Outbox } from "./outbox.ts";
import type { Webhook } from "./records.ts";
import type { WebhookSender } from "./sender.ts";
import type { PushSettings } from "./settings.ts";

/** Over all destinations, so that webhooks cannot use up the process's file descriptors. */
const MAX_REQUESTS = 1024;
/** Above this many requests, only a destination with no open request may start one. */
const MAX_SHARED = MAX_REQUESTS / 2;
const RETRY_MS = 1000;
/** Checking this often keeps retries on time when the machine sleeps or its clock is set. */
const MAX_SLEEP_MS = 60_000;

/** An origin that has pending notifications. */
interface Destination {
  origin: string;
  /** The webhooks with a request in flight. Each has at most one, which keeps its notifications in order. */
  busy: Set<string>;
  timer?: NodeJS.Timeout;
  polling: boolean;
  /** Something changed during the poll, so another must follow. */
  stale: boolean;
}

/** Decides when webhooks are attempted. Each destination has its own queue and limits, so none waits for another. */
export class Dispatcher {
  readonly #store: Pick<Store, "healthy">;
  readonly #outbox: Outbox;
  readonly #sender: WebhookSender;
  readonly #concurrency: number;
  readonly #rate: RateLimiterMemory;
  readonly #log: Logger;
  readonly #destinations = new Map<string, Destination>();
  /** The origins that wait because `MAX_REQUESTS` was reached, oldest first. */
  readonly #waitingForRoom = new Set<string>();
  readonly #attempts = new Set<Promise<void>>();
  readonly #abort = new AbortController();
  #unwatch: (() => void) | undefined;

  constructor(
    store: Pick<Store, "healthy">,
    outbox: Outbox,
    sender: WebhookSender,
    { concurrency, perSecond }: PushSettings,
    log: Logger,
  ) {
    this.#store = store;
    this.#outbox = outbox;
    this.#sender = sender;
    this.#concurrency = concurrency;
    this.#rate = new RateLimiterMemory({ points: perSecond, duration: 1 });
    this.#log = log;
    setMaxListeners(0, this.#abort.signal);
  }

  start(): void {
    this.#unwatch = this.#outbox.watch((origin) => void this.#wake(origin));
    void this.#wakeAll();
  }

  async #wakeAll(): Promise<void> {
    while (this.#unwatch) {
      try {
        for (const origin of await this.#outbox.destinations()) void this.#wake(origin);
        return;
      } catch (error) {
        await delay(this.#recover(error), undefined, { ref: false });
      }
    }
  }

  /** Stops starting attempts, and resolves when the running ones have ended. */
  async drain(): Promise<void> {
    this.#unwatch?.();
    this.#unwatch = undefined;
    for (const { timer } of this.#destinations.values()) clearTimeout(timer);
    await Promise.all(this.#attempts);
  }

  /** Aborts the attempts. The next start repeats them. */
  abort(): void {
    this.#abort.abort();
  }

  async #wake(origin: string): Promise<void> {
    const destination = this.#destinations.get(origin) ?? { origin, busy: new Set(), polling: false, stale: false };
    this.#destinations.set(origin, destination);
    destination.stale = true;
    if (destination.polling) return;
    destination.polling = true;
    clearTimeout(destination.timer);
    let sleepMs: number | undefined;
    while (destination.stale && this.#unwatch) {
      destination.stale = false;
      sleepMs = await this.#poll(destination).catch((error: unknown) => this.#recover(error));
    }
    destination.polling = false;
    if (sleepMs !== undefined && this.#unwatch) {
      destination.timer = setTimeout(() => void this.#wake(origin), Math.min(sleepMs, MAX_SLEEP_MS)).unref();
    } else if (destination.busy.size === 0) {
      this.#destinations.delete(origin);
    }
    this.#wakeNextWaiting();
  }

  #wakeNextWaiting(): void {
    const [next] = this.#waitingForRoom;
    if (next === undefined || this.#attempts.size >= MAX_REQUESTS) return;
    this.#waitingForRoom.delete(next);
    void this.#wake(next);
  }

  /** Starts the due attempts. Resolves to the milliseconds until the next is due, if a timer is needed. */
  async #poll(destination: Destination): Promise<number | undefined> {
    const { origin, busy } = destination;
    if (busy.size >= this.#concurrency) return undefined;
    // An attempt may end during the read, which then returns a stale row for its webhook.
    const attempted = new Set(busy);
    for (const webhook of await this.#outbox.waiting(origin, this.#concurrency + 1)) {
      if (attempted.has(keyOf(webhook))) continue;
      if (busy.size >= this.#concurrency) break;
      if (webhook.dueAt > Date.now()) return webhook.dueAt - Date.now();
      if (busy.size > 0 && this.#attempts.size >= MAX_SHARED) break;
      if (this.#attempts.size >= MAX_REQUESTS) {
        this.#waitingForRoom.add(origin);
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
    const attempt = this.#sender
      .attempt(webhook, this.#abort.signal)
      .catch((error: unknown) => (this.#unwatch ? delay(this.#recover(error), undefined, { ref: false }) : undefined))
      .then(() => {
        this.#attempts.delete(attempt);
        busy.delete(keyOf(webhook));
        this.#wakeNextWaiting();
        void this.#wake(origin);
      });
    this.#attempts.add(attempt);
  }

  /** Returns the retry delay. Nothing is lost, because the notification is still in the outbox. */
  #recover(error: unknown): number {
    // An unhealthy store has already logged its failure.
    if (this.#unwatch && this.#store.healthy) this.#log.error({ error: describeError(error) }, "Cannot push");
    return RETRY_MS;
  }
}

function keyOf({ taskId, id }: Webhook): string {
  return `${taskId} ${id}`;
}
