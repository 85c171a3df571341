import type { Change } from "./store.ts";

type Listener = (change: Change) => void;

/** Who in this process listens to which task. A task with no listener costs nothing. */
export class Watchers {
  readonly #byTask = new Map<string, Set<Listener>>();

  add(id: string, listener: Listener): () => void {
    const listeners = this.#byTask.get(id) ?? new Set();
    this.#byTask.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#byTask.delete(id);
    };
  }

  notify(change: Change): void {
    for (const listener of this.#byTask.get(change.task.id) ?? []) listener(change);
  }
}
