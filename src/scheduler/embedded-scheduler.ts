import type { Scheduled, Scheduler, TaskWorker } from "../engine/scheduler.ts";
import type { Store } from "../store/store.ts";
import { describeError, type Logger } from "../telemetry/log.ts";

/** Further ready tasks wait only in the store. */
const QUEUE_LENGTH = 1000;
const TIMER_BATCH = 200;
/** Checking this often keeps deadlines right when the machine sleeps or its clock is set. */
const MAX_SLEEP_MS = 60_000;
const RETRY_MS = 1000;

/** Schedules within one process, with one timer and bounded memory however many tasks wait. */
export class EmbeddedScheduler implements Scheduler {
  readonly #store: Store;
  readonly #agents: readonly string[];
  readonly #concurrency: number;
  readonly #log: Logger;
  #worker: TaskWorker | undefined;

  readonly #running = new Set<string>();
  readonly #queue = new Set<string>();
  /** The table may hold ready tasks that the queue does not. */
  #backlog = true;
  #refilling = false;

  #timer: NodeJS.Timeout | undefined;
  #timerAt = Infinity;

  constructor(store: Store, agents: readonly string[], concurrency: number, log: Logger) {
    this.#store = store;
    this.#agents = agents;
    this.#concurrency = concurrency;
    this.#log = log;
  }

  start(worker: TaskWorker): void {
    this.#worker = worker;
    this.#dispatch();
    this.#wakeAt(0);
  }

  offer({ id }: Scheduled, run: () => Promise<void>): void {
    const nobodyWaits = !this.#backlog && !this.#refilling && this.#queue.size === 0;
    if (this.#worker && nobodyWaits && this.#running.size < this.#concurrency) void this.#run(id, run);
  }

  enqueue({ id }: Scheduled): void {
    // With a backlog, a task waits in the store, or the oldest would starve. But a refill skips running tasks, so one
    // that is ready again while its run ends must be queued here.
    const behind = this.#backlog || this.#queue.size >= QUEUE_LENGTH;
    if (behind && !this.#running.has(id)) this.#backlog = true;
    else this.#queue.add(id);
    this.#dispatch();
  }

  remind(_task: Scheduled, at: number): void {
    this.#wakeAt(at);
  }

  stop(): void {
    this.#worker = undefined;
    clearTimeout(this.#timer);
  }

  #dispatch(): void {
    const worker = this.#worker;
    if (!worker) return;
    for (const id of this.#queue) {
      if (this.#running.size >= this.#concurrency) return;
      if (!this.#running.has(id)) void this.#run(id, () => worker.run(id));
    }
    const free = this.#running.size < this.#concurrency;
    if (this.#backlog && free && !this.#refilling) void this.#refill();
  }

  async #run(id: string, run: () => Promise<void>): Promise<void> {
    this.#queue.delete(id);
    this.#running.add(id);
    try {
      await run();
    } catch (error) {
      await this.#recover(error);
      this.#backlog = true;
    }
    this.#running.delete(id);
    this.#dispatch();
  }

  async #refill(): Promise<void> {
    this.#refilling = true;
    this.#backlog = false;
    try {
      const running = new Set(this.#running);
      const limit = running.size + QUEUE_LENGTH;
      const ready = await this.#store.ready(this.#agents, limit);
      for (const id of ready) if (!running.has(id)) this.#queue.add(id);
      if (ready.length === limit) this.#backlog = true;
    } catch (error) {
      this.#backlog = true;
      await this.#recover(error);
    }
    this.#refilling = false;
    this.#dispatch();
  }

  #wakeAt(at: number): void {
    const now = Date.now();
    const capped = Math.min(at, now + MAX_SLEEP_MS);
    if (!this.#worker || capped >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = capped;
    this.#timer = setTimeout(() => void this.#fire(), Math.max(0, capped - now)).unref();
  }

  async #fire(): Promise<void> {
    this.#timerAt = Infinity;
    try {
      const timers = await this.#store.timers(this.#agents, TIMER_BATCH);
      const now = Date.now();
      const due = timers.filter(({ wakeAt }) => wakeAt <= now);
      await Promise.all(due.map(({ id }) => this.#worker?.tick(id)));
      this.#wakeAt(due.length === TIMER_BATCH ? now : (timers[due.length]?.wakeAt ?? Infinity));
    } catch (error) {
      await this.#recover(error);
      this.#wakeAt(0);
    }
  }

  /** Waits before a retry. Nothing is lost, because the work is still in the store. */
  #recover(error: unknown): Promise<void> {
    // An unhealthy store has already logged its failure.
    if (this.#worker && this.#store.healthy) this.#log.error({ error: describeError(error) }, "Cannot schedule a task");
    return new Promise((resolve) => setTimeout(resolve, RETRY_MS).unref());
  }
}
