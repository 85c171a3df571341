import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import { DamagedTask } from "../../engine/storage.ts";
import type { Store } from "../../store/store.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import type { Outbox } from "./outbox.ts";
import type { Queue, Webhook } from "./records.ts";
import { queueKey } from "./records.ts";
import type { WebhookSender } from "./sender.ts";
import type { PushSettings } from "./settings.ts";

/** Over all destinations, so that webhooks cannot use up the process's file descriptors. */
const MAX_REQUESTS = 1024;
/** Above this many requests, only a queue with no open request may start one. */
const MAX_SHARED = MAX_REQUESTS / 2;
const RETRY_MS = 1000;
/** Checking this often keeps retries on time when the machine sleeps or its clock is set. */
const MAX_SLEEP_MS = 60_000;

/** A queue that has pending notifications. */
interface ActiveQueue extends Queue {
  /** The webhooks with a request in flight. Each has at most one, which keeps its notifications in order. */
  busy: Set<string>;
  timer?: NodeJS.Timeout;
  polling: boolean;
  /** Something changed during the poll, so another must follow. */
  stale: boolean;
}

/** Decides when webhooks are attempted. Each origin has its own limits, and each caller its own queue there. */
export class Dispatcher {
  readonly #store: Pick<Store, "healthy" | "now">;
  readonly #outbox: Outbox;
  readonly #sender: WebhookSender;
  readonly #concurrency: number;
  readonly #rate: RateLimiterMemory;
  readonly #log: Logger;
  readonly #queues = new Map<string, ActiveQueue>();
  /** By origin: its open requests, and the queues that wait for one of those to end, oldest first. */
  readonly #origins = new Map<string, { open: number; waiting: Map<string, Queue> }>();
  /** The queues that wait because `MAX_REQUESTS` was reached, oldest first. */
  readonly #waitingForRoom = new Map<string, Queue>();
  readonly #attempts = new Set<Promise<void>>();
  readonly #abort = new AbortController();
  #unwatch: (() => void) | undefined;

  constructor(
    store: Pick<Store, "healthy" | "now">,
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
    this.#unwatch = this.#outbox.watch((queue) => void this.#wake(queue));
    void this.#wakeAll();
  }

  async #wakeAll(): Promise<void> {
    while (this.#unwatch) {
      try {
        for (const queue of await this.#outbox.queues()) void this.#wake(queue);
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
    for (const { timer } of this.#queues.values()) clearTimeout(timer);
    await Promise.all(this.#attempts);
  }

  /** Aborts the attempts. The next start repeats them. */
  abort(): void {
    this.#abort.abort();
  }

  async #wake({ destination, caller }: Queue): Promise<void> {
    const key = queueKey({ destination, caller });
    const queue = this.#queues.get(key) ?? { destination, caller, busy: new Set(), polling: false, stale: false };
    this.#queues.set(key, queue);
    queue.stale = true;
    if (queue.polling) return;
    queue.polling = true;
    clearTimeout(queue.timer);
    let sleepMs: number | undefined;
    while (queue.stale && this.#unwatch) {
      queue.stale = false;
      sleepMs = await this.#poll(queue).catch((error: unknown) => this.#recover(error));
    }
    queue.polling = false;
    if (sleepMs !== undefined && this.#unwatch) {
      queue.timer = setTimeout(() => void this.#wake(queue), Math.min(sleepMs, MAX_SLEEP_MS)).unref();
    } else if (queue.busy.size === 0) {
      this.#queues.delete(key);
    }
    this.#wakeNextWaiting(destination);
  }

  #wakeNextWaiting(destination: string): void {
    const wakeFirst = (waiting: Map<string, Queue>): void => {
      const [first] = waiting;
      if (first && waiting.delete(first[0])) void this.#wake(first[1]);
    };
    const origin = this.#origins.get(destination);
    if (origin && origin.open < 2 * this.#concurrency) wakeFirst(origin.waiting);
    if (origin?.open === 0 && origin.waiting.size === 0) this.#origins.delete(destination);
    if (this.#attempts.size < MAX_REQUESTS) wakeFirst(this.#waitingForRoom);
  }

  /** Starts the due attempts. Resolves to the milliseconds until the next is due, if a timer is needed. */
  async #poll(queue: ActiveQueue): Promise<number | undefined> {
    if (queue.busy.size >= this.#concurrency) return undefined;
    // An attempt may end during the read, which then returns a stale row for its webhook.
    const attempted = new Set(queue.busy);
    for (const webhook of await this.#outbox.waiting(queue, this.#concurrency + 1)) {
      if (attempted.has(idOf(webhook))) continue;
      const dueIn = webhook.dueAt - this.#store.now();
      if (dueIn > 0) return dueIn;
      if (this.#mustWait(queue)) break;
      const refusal = await this.#rate.consume(queue.destination).then(
        () => undefined,
        (result: RateLimiterRes) => result,
      );
      if (refusal) return refusal.msBeforeNext;
      if (!this.#unwatch || this.#mustWait(queue)) break;
      this.#begin(queue, webhook);
    }
    return undefined;
  }

  /**
   * A queue with no open request may pass its origin's limit, up to twice that, so that other callers' hanging requests
   * do not stop it. If it must still wait, it is woken when there is room.
   */
  #mustWait(queue: ActiveQueue): boolean {
    const { open = 0, waiting } = this.#origins.get(queue.destination) ?? {};
    if (queue.busy.size > 0) return open >= this.#concurrency || this.#attempts.size >= MAX_SHARED;
    if (open >= 2 * this.#concurrency) waiting?.set(queueKey(queue), queue);
    else if (this.#attempts.size >= MAX_REQUESTS) this.#waitingForRoom.set(queueKey(queue), queue);
    else return false;
    return true;
  }

  #begin(queue: ActiveQueue, webhook: Webhook): void {
    const { destination, busy } = queue;
    const origin = this.#origins.get(destination) ?? { open: 0, waiting: new Map() };
    this.#origins.set(destination, origin);
    origin.open++;
    busy.add(idOf(webhook));
    const attempt = this.#sender
      .attempt(webhook, this.#abort.signal)
      .catch((error: unknown) => (this.#unwatch ? delay(this.#recover(error), undefined, { ref: false }) : undefined))
      .then(() => {
        this.#attempts.delete(attempt);
        origin.open--;
        busy.delete(idOf(webhook));
        this.#wakeNextWaiting(destination);
        void this.#wake(queue);
      });
    this.#attempts.add(attempt);
  }

  /** Returns the retry delay. Nothing is lost, because the notification is still in the outbox. */
  #recover(error: unknown): number {
    // The store has already logged its own failures.
    if (this.#unwatch && this.#store.healthy && !(error instanceof DamagedTask))
      this.#log.error({ error: describeError(error) }, "Cannot push");
    return RETRY_MS;
  }
}

function idOf({ taskId, id }: Webhook): string {
  return `${taskId} ${id}`;
}
