import { setImmediate as nextTurn } from "node:timers/promises";
import type { Scheduler, Worker } from "../runtime/scheduler.ts";
import type { Store } from "../store/store.ts";

/** Runs every ready task at once, and leaves timers that are not yet due to whoever moves the clock. */
export class VirtualScheduler implements Scheduler {
  /** How many runs were cut off on purpose. */
  crashes = 0;
  readonly #store: Store;
  readonly #crashAfterEachOperation: boolean;
  readonly #now: () => number;
  readonly #due = new Set<string>();
  #worker: Worker | undefined;

  constructor(store: Store, crashAfterEachOperation: boolean, now: () => number) {
    this.#now = now;
    this.#store = store;
    this.#crashAfterEachOperation = crashAfterEachOperation;
  }

  start(worker: Worker): void {
    this.#worker = worker;
  }

  enqueue(id: string): void {
    void this.#run(id);
  }

  remind(id: string, at: number): void {
    if (at > this.#now() || this.#due.has(id)) return;
    this.#due.add(id);
    void nextTurn().then(() => {
      this.#due.delete(id);
      return this.tick(id);
    });
  }

  async tick(id: string): Promise<void> {
    await this.#worker?.tick(id);
  }

  stop(): void {
    this.#worker = undefined;
  }

  async #run(id: string): Promise<void> {
    if (!this.#crashAfterEachOperation) return this.#worker?.run(id);
    const lost = new AbortController();
    // Watchers hear of a commit before its writer does, so the code never sees the result in the run that got it.
    const stop = this.#store.watch(id, ({ task, journal }) => {
      if (journal.length > 0 && task.claimed) lost.abort();
    });
    await this.#worker?.run(id, lost.signal).finally(stop);
    if (!lost.signal.aborted) return;
    this.crashes++;
    this.enqueue(id);
  }
}
