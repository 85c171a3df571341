import type { TaskRecord } from "../records/task.ts";
import { isNewer } from "../records/task.ts";
import type { Change } from "../storage.ts";

/** `task` is undefined if it was deleted. `change` is given for a commit of this process. */
export type Listener = (task: TaskRecord | undefined, change?: Change) => void;

interface Watch {
  id: string;
  listener: Listener;
  /** The last version and event that the listener was given. */
  version: number;
  seq: number;
}

/** The listeners of each task in this process. Each gets the versions in order, and none twice. */
export class Watchers {
  readonly #byTask = new Map<string, Set<Watch>>();

  add(id: string, listener: Listener): Watch {
    const watch = { id, listener, version: 0, seq: 0 };
    this.#byTask.set(id, (this.#byTask.get(id) ?? new Set()).add(watch));
    return watch;
  }

  remove(watch: Watch): void {
    const watches = this.#byTask.get(watch.id);
    if (watches?.delete(watch) && watches.size === 0) this.#byTask.delete(watch.id);
  }

  ids(): Iterable<string> {
    return this.#byTask.keys();
  }

  oldest(id: string): Watch | undefined {
    let oldest: Watch | undefined;
    for (const watch of this.#byTask.get(id) ?? []) if (!oldest || isNewer(oldest, watch)) oldest = watch;
    return oldest;
  }

  notify(id: string, task: TaskRecord | undefined, change?: Change): void {
    for (const watch of this.#byTask.get(id) ?? []) this.notifyOne(watch, task, change);
  }

  notifyOne(watch: Watch, task: TaskRecord | undefined, change?: Change): void {
    if (task && !isNewer(task, watch)) return;
    watch.version = task?.version ?? watch.version;
    watch.seq = task?.seq ?? watch.seq;
    watch.listener(task, change);
  }
}
