import { unavailable } from "../../protocol/errors.ts";
import { Bag } from "../bag.ts";
import { inScope } from "../error-scope.ts";
import type { Reservation } from "../memory/budget.ts";
import { retryWhileUnavailable } from "../outages.ts";
import type { TaskRecord } from "../records/task.ts";
import { isNewer, taskNotFound } from "../records/task.ts";
import type { Change, EventPage, EventReader, JournalPage, JournalReader, TaskStorage } from "../storage.ts";
import { TaskCache } from "./task-cache.ts";
import type { Listener } from "./watchers.ts";
import { Watchers } from "./watchers.ts";

/** Creating a request's AbortSignal is expensive, so it is created only for a wait that lasts about this long. */
const ABORT_SIGNAL_DELAY_MS = 200;

/** Reads and watches tasks, from the cache where that is safe. `TaskRepository` adds the writes. */
export class TaskReader implements EventReader, JournalReader {
  protected readonly storage: TaskStorage;
  protected readonly cache = new TaskCache();
  protected readonly watchers = new Watchers();
  protected closed = false;
  /** Each rejects one `waitUntil`. */
  readonly #waiting = new Bag<() => void>();
  /** The waits that began at about the same time share one timer. */
  #delayed: { callbacks: Bag<() => void>; since: number } | undefined;
  readonly #unsubscribe: () => void;

  constructor(storage: TaskStorage) {
    this.storage = storage;
    this.#unsubscribe = storage.subscribe({
      ids: () => this.watchers.ids(),
      known: (id) => this.watchers.oldest(id),
      update: (id, task) => this.loaded(id, task),
    });
  }

  /** The task as it is now, on whichever replica it was last written. */
  async find(id: string): Promise<TaskRecord | undefined> {
    const cached = this.storage.shared ? undefined : this.cache.get(id)?.task;
    // A task that has ended may have been erased since it was cached.
    if (cached && cached.finishedAt === undefined) return cached;
    const task = await this.storage.task(id);
    if (task || cached) this.loaded(id, task);
    return task;
  }

  /** Like `find`, but throws `TASK_NOT_FOUND`. */
  async read(id: string): Promise<TaskRecord> {
    const task = await this.find(id);
    if (!task) throw taskNotFound(id);
    return task;
  }

  async events(id: string, after: number, upTo: number, wanted?: number, memory?: Reservation): Promise<EventPage> {
    const log = this.cache.get(id)?.log;
    if (log && log.length >= upTo) return { events: log.slice(after, upTo), last: upTo };
    return this.storage.events(id, after, upTo, wanted, memory);
  }

  journal(id: string, from: number): Promise<JournalPage> {
    return this.storage.journal(id, from);
  }

  /**
   * Calls `listener` with each version of the task after `known`, and keeps the task cached, until the returned
   * function is called.
   */
  watch(known: TaskRecord, listener: Listener): () => void {
    const { id, version, seq } = known;
    const watch = Object.assign(this.watchers.add(id, listener), { version, seq });
    let stopped = false;
    this.cache.pin(id);
    // The task may have changed since `known` was read.
    const cached = this.cache.get(id)?.task;
    if (cached !== known) {
      const latest = retryWhileUnavailable(
        async () => cached ?? this.storage.task(id),
        () => stopped || this.closed,
      );
      latest.then((task) => stopped || this.watchers.notifyOne(watch, task)).catch(() => {});
    }
    return () => {
      if (!stopped) this.cache.unpin(id);
      stopped = true;
      this.watchers.remove(watch);
    };
  }

  /** Resolves to the task once it meets `condition`. Rejects when the server closes, and soon after `signal` aborts. */
  waitUntil(
    id: string,
    condition: (task: TaskRecord, change?: Change) => boolean,
    signal?: () => AbortSignal,
  ): Promise<TaskRecord> {
    return new Promise((resolve, reject) => {
      let aborts: AbortSignal | undefined;
      let stopped = false;
      const stop = (): void => {
        stopped = true;
        this.watchers.remove(watch);
        forget();
        cancelListening?.();
        aborts?.removeEventListener("abort", giveUp);
      };
      const fail = (error: unknown): void => {
        stop();
        reject(error);
      };
      const giveUp = (): void => {
        const why = `The server is shutting down. The task ${id} is safe, and goes on when a server is back.`;
        fail(unavailable(why, { metadata: { taskId: id } }));
      };
      const watch = this.watchers.add(id, (task, change) => {
        if (!task) return fail(taskNotFound(id));
        if (!condition(task, change)) return;
        stop();
        resolve(task);
      });
      const forget = this.#waiting.add(giveUp);
      const cancelListening =
        signal &&
        this.#later(() => {
          cancelListening?.();
          aborts = signal();
          aborts.addEventListener("abort", giveUp);
          if (aborts.aborted) giveUp();
        });
      const check = (task: TaskRecord | undefined): void => {
        if (!stopped) this.watchers.notifyOne(watch, task);
        if (!stopped && this.closed) giveUp();
      };
      const cached = this.cache.get(id)?.task;
      if (cached) check(cached);
      else this.storage.task(id).then(check).catch(fail);
    });
  }

  /** Rejects every current and future `waitUntil` whose condition is not already met. */
  close(): void {
    this.closed = true;
    this.#unsubscribe();
    for (const giveUp of this.#waiting) giveUp();
  }

  /** Call it with a task that was read from the store, or with `undefined` if the task was deleted. */
  loaded(id: string, task: TaskRecord | undefined): void {
    const cached = this.cache.get(id)?.task;
    if (cached && (!task || isNewer(task, cached))) this.cache.delete(id);
    this.watchers.notify(id, task);
  }

  /** Returns the function that cancels the call. */
  #later(callback: () => void): () => void {
    const now = performance.now();
    if (!this.#delayed || now - this.#delayed.since >= ABORT_SIGNAL_DELAY_MS / 2) {
      const callbacks = new Bag<() => void>();
      const callAll = (): void => {
        for (const one of callbacks) one();
      };
      inScope(undefined, () => setTimeout(callAll, ABORT_SIGNAL_DELAY_MS).unref());
      this.#delayed = { callbacks, since: now };
    }
    return this.#delayed.callbacks.add(callback);
  }
}
