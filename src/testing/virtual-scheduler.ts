import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskReader } from "../engine/repository/task-reader.ts";
import type { Scheduled, Scheduler, TaskWorker } from "../engine/scheduler.ts";

/** Runs every ready task at once. Timers that are not yet due fire only when the test moves the clock. */
export class VirtualScheduler implements Scheduler {
  /** How many crashes have been simulated. */
  crashes = 0;
  /** Set it before `start`, to crash after each operation. */
  crashing: TaskReader | undefined;
  readonly #now: () => number;
  readonly #due = new Set<string>();
  #worker: TaskWorker | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  start(worker: TaskWorker): void {
    this.#worker = worker;
  }

  enqueue({ id }: Pick<Scheduled, "id">): void {
    void this.#run(id);
  }

  remind({ id }: Scheduled, at: number): void {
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
    if (!this.crashing) return this.#worker?.run(id);
    const lost = new AbortController();
    // Watchers are notified before the writer, so the run is aborted before its code sees the result.
    const stop = this.crashing.watch(await this.crashing.read(id), (task, change) => {
      if (change?.journal.length && task?.claimed) lost.abort();
    });
    await this.#worker?.run(id, { lost: lost.signal }).finally(stop);
    if (!lost.signal.aborted) return;
    this.crashes++;
    void this.#run(id);
  }
}
