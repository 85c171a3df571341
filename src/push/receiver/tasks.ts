/** The tasks whose notifications a receiver accepts. */
import type { StreamResponse } from "../../protocol/types.ts";
import { DeliveryOrder } from "./order.ts";
import { Refusal } from "./refusal.ts";

/** Shorter than the 5 s after which the official SDK gives up, because that SDK does not retry. */
const MAX_WAIT_MS = 4000;
const MAX_WAITERS = 256;
/** Limits memory: if a handler hangs, each of the sender's retries would wait in the queue with its body. */
const MAX_QUEUE_LENGTH = 16;

export class ExpectedTask {
  readonly order = new DeliveryOrder();
  /** The clients that follow it. */
  readonly listeners = new Set<(event: StreamResponse) => void>();
  #queue: Promise<unknown> = Promise.resolve();
  #queueLength = 0;

  get inUse(): boolean {
    return this.#queueLength > 0 || this.listeners.size > 0;
  }

  /** Runs `work` one at a time, so that a redelivery sees the outcome of the first delivery. */
  async enqueue(work: () => Promise<void>): Promise<void> {
    if (this.#queueLength >= MAX_QUEUE_LENGTH)
      throw new Refusal("unavailable", "The task's earlier notifications still wait.");
    this.#queueLength++;
    const done = this.#queue.then(work).finally(() => this.#queueLength--);
    this.#queue = done.catch(() => {});
    return done;
  }
}

export class ExpectedTasks {
  readonly #maxTasks: number;
  /** In LRU order: the most recently used task is last. */
  readonly #tasks = new Map<string, ExpectedTask>();
  readonly #ended = new Set<string>();
  /** Sends in progress, whose responses may still name a task. */
  readonly #sends = new Set<symbol>();
  readonly #waiters = new Set<() => void>();

  constructor(maxTasks: number) {
    this.#maxTasks = maxTasks;
  }

  has(id: string): boolean {
    return this.#tasks.has(id);
  }

  add(id: string): ExpectedTask {
    const task = this.#tasks.get(id) ?? new ExpectedTask();
    this.#tasks.delete(id);
    this.#evict(this.#ended);
    this.#evict(this.#tasks.keys());
    this.#tasks.set(id, task);
    for (const recheck of this.#waiters) recheck();
    return task;
  }

  /** Marks a task as ended. It is kept to detect redeliveries, but is evicted first. */
  end(id: string): void {
    if (this.has(id)) this.#ended.add(id);
  }

  /** Registers a send in progress. Call the returned function once its task has been added, or there will be none. */
  sending(): () => void {
    const send = Symbol();
    this.#sends.add(send);
    return () => {
      if (this.#sends.delete(send)) for (const recheck of this.#waiters) recheck();
    };
  }

  /**
   * A notification may arrive before the response that names its task. Waits until the task is known, or all earlier
   * sends have finished.
   */
  async awaitSends(id: string): Promise<void> {
    const earlier = [...this.#sends];
    const isDecided = (): boolean => this.has(id) || !earlier.some((send) => this.#sends.has(send));
    if (!isDecided() && this.#waiters.size < MAX_WAITERS) {
      await new Promise<void>((resolve) => {
        const release = (): void => {
          clearTimeout(timer);
          this.#waiters.delete(recheck);
          resolve();
        };
        const recheck = (): void => void (isDecided() && release());
        const timer = setTimeout(release, MAX_WAIT_MS);
        this.#waiters.add(recheck);
      });
    }
    if (!isDecided()) throw new Refusal("unavailable", "The receiver does not know yet whether it expects the task.");
  }

  #evict(candidates: Iterable<string>): void {
    for (const id of candidates) {
      if (this.#tasks.size < this.#maxTasks) return;
      if (this.#tasks.get(id)?.inUse) continue;
      this.#tasks.delete(id);
      this.#ended.delete(id);
    }
  }
}
