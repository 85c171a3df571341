import type { Scheduled, Scheduler, TaskWorker } from "../engine/scheduler.ts";
import { DamagedTask } from "../engine/storage.ts";
import type { ReadyTask, Store } from "../store/store.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import { laneOf, readyTaskOf } from "./ready-task.ts";
import { Slots } from "./slots.ts";

const TIMER_BATCH = 200;
/** Checking this often keeps deadlines right when the machine sleeps or its clock is set. */
const MAX_SLEEP_MS = 60_000;
const RETRY_MS = 1000;

/** Schedules within one process. It has one timer, and keeps in memory only the ids of the tasks that wait for a slot. */
export class EmbeddedScheduler implements Scheduler {
  readonly #store: Store;
  readonly #agents: readonly string[];
  readonly #slots: Slots;
  readonly #log: Logger;
  #worker: TaskWorker | undefined;

  readonly #queued = new Set<string>();
  /** Keyed by task id. A value is there if the task became ready again while its run was ending. */
  readonly #running = new Map<string, ReadyTask | undefined>();
  /** Whether the tasks that were ready at the start have been queued. New ones do not overtake them. */
  #loaded = false;

  #timer: NodeJS.Timeout | undefined;
  #timerAt = Infinity;

  constructor(store: Store, agents: readonly string[], concurrency: number, log: Logger) {
    this.#store = store;
    this.#agents = agents;
    this.#slots = new Slots(concurrency);
    this.#log = log;
  }

  start(worker: TaskWorker): void {
    this.#worker = worker;
    void this.#load();
    this.#wakeAt(0);
  }

  offer(scheduled: Scheduled, run: () => Promise<void>): void {
    if (!this.#worker || !this.#loaded) return;
    const task = readyTaskOf(scheduled);
    this.#slots.tryStart(laneOf(task), (free) => void this.#run(task, run, free));
  }

  enqueue(task: Scheduled): void {
    if (this.#running.has(task.id)) this.#running.set(task.id, readyTaskOf(task));
    else this.#queue(readyTaskOf(task));
  }

  remind(_task: Scheduled, at: number): void {
    this.#wakeAt(at);
  }

  stop(): void {
    this.#worker = undefined;
    clearTimeout(this.#timer);
  }

  async #load(): Promise<void> {
    while (this.#worker && !this.#loaded) {
      try {
        for (const task of await this.#store.ready(this.#agents)) if (!this.#running.has(task.id)) this.#queue(task);
        this.#loaded = true;
      } catch (error) {
        await this.#recover(error);
      }
    }
  }

  #queue(task: ReadyTask): void {
    const { id } = task;
    if (!this.#worker || this.#queued.has(id)) return;
    this.#queued.add(id);
    this.#slots.wait(laneOf(task), (free) => {
      this.#queued.delete(id);
      // After a stop the slot is never freed, so that the rest stay in the queue.
      const worker = this.#worker;
      if (worker) void this.#run(task, () => worker.run(id), free);
    });
  }

  async #run(task: ReadyTask, run: () => Promise<void>, free: () => void): Promise<void> {
    this.#running.set(task.id, undefined);
    try {
      await run();
    } catch (error) {
      if (!(error instanceof DamagedTask)) {
        await this.#recover(error);
        this.#running.set(task.id, task);
      }
    }
    const again = this.#running.get(task.id);
    this.#running.delete(task.id);
    free();
    if (again) this.#queue(again);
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
    const isLogged = !this.#store.healthy || error instanceof DamagedTask;
    if (this.#worker && !isLogged) this.#log.error({ error: describeError(error) }, "Cannot schedule a task");
    return new Promise((resolve) => setTimeout(resolve, RETRY_MS).unref());
  }
}
