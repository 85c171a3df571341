/** The tasks whose notifications a receiver accepts. */
import type { StreamResponse } from "../../protocol/types.ts";
import { Order } from "./order.ts";
import { Refusal } from "./refusal.ts";

/** Shorter than the 5 s after which the official SDK gives up, because that SDK does not retry. */
const LONGEST_HOLD = 4000;
const MOST_HELD = 256;
/** Limits memory: if a handler hangs, each of the sender's retries would wait in the queue with its body. */
const MOST_IN_LINE = 16;

export class ExpectedTask {
  readonly order = new Order();
  /** The clients that follow it. */
  readonly listeners = new Set<(event: StreamResponse) => void>();
  #line: Promise<unknown> = Promise.resolve();
  #inLine = 0;

  get inUse(): boolean {
    return this.#inLine > 0 || this.listeners.size > 0;
  }

  /** Runs `work` one at a time, so that a redelivery sees the outcome of the first delivery. */
  async inTurn(work: () => Promise<void>): Promise<void> {
    if (this.#inLine >= MOST_IN_LINE) throw new Refusal("unavailable", "The task's earlier notifications still wait.");
    this.#inLine++;
    const turn = this.#line.then(work).finally(() => this.#inLine--);
    this.#line = turn.catch(() => {});
    return turn;
  }
}

export class ExpectedTasks {
  readonly #most: number;
  /** In LRU order: the most recently used task is last. */
  readonly #tasks = new Map<string, ExpectedTask>();
  readonly #ended = new Set<string>();
  /** Sends in progress, whose responses may still name a task. */
  readonly #sends = new Set<symbol>();
  readonly #held = new Set<() => void>();

  constructor(most: number) {
    this.#most = most;
  }

  has(id: string): boolean {
    return this.#tasks.has(id);
  }

  add(id: string): ExpectedTask {
    const task = this.#tasks.get(id) ?? new ExpectedTask();
    this.#tasks.delete(id);
    this.#makeRoom(this.#ended);
    this.#makeRoom(this.#tasks.keys());
    this.#tasks.set(id, task);
    for (const look of this.#held) look();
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
      if (this.#sends.delete(send)) for (const look of this.#held) look();
    };
  }

  /**
   * A notification may arrive before the response that names its task. Waits until the task is known, or all earlier
   * sends have finished.
   */
  async awaitSends(id: string): Promise<void> {
    const earlier = [...this.#sends];
    const isDecided = (): boolean => this.has(id) || !earlier.some((send) => this.#sends.has(send));
    if (!isDecided() && this.#held.size < MOST_HELD) {
      await new Promise<void>((resolve) => {
        const release = (): void => {
          clearTimeout(timer);
          this.#held.delete(look);
          resolve();
        };
        const look = (): void => void (isDecided() && release());
        const timer = setTimeout(release, LONGEST_HOLD);
        this.#held.add(look);
      });
    }
    if (!isDecided()) throw new Refusal("unavailable", "The receiver does not know yet whether it expects the task.");
  }

  #makeRoom(candidates: Iterable<string>): void {
    for (const id of candidates) {
      if (this.#tasks.size < this.#most) return;
      if (this.#tasks.get(id)?.inUse) continue;
      this.#tasks.delete(id);
      this.#ended.delete(id);
    }
  }
}
