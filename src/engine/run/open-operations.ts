import type { AsyncResource } from "node:async_hooks";
import type { TaskRecord } from "../records/task.ts";
import type { Wait } from "../records/wait.ts";
import { isQuestion } from "../records/wait.ts";
import type { Call } from "./calls.ts";
import type { History } from "./history.ts";

interface Deferred<Open> {
  operation: Open;
  /** The async context of the code that called it. */
  context: Pick<AsyncResource, "runInAsyncScope">;
}

/** The operations of a run that have no result yet: deferred, running, or only waiting. */
export class OpenOperations<Open extends { key: string; call: Call }> {
  /** Recorded operations that must run again before the code gets their result, by key. */
  readonly expired = new Map<string, Open>();
  #deferred: Deferred<Open>[] = [];
  readonly #begun = new Set<string>();
  readonly #waiting = new Map<string, (wait: Wait) => void>();
  /** The key of the result, copied by a resume, that is now being given a position. */
  #placing: string | undefined;

  /** The keys of the operations that have begun and are not waiting. */
  get running(): string[] {
    return [...this.#begun].filter((key) => !this.#waiting.has(key));
  }

  get busy(): boolean {
    return this.#begun.size > this.#waiting.size;
  }

  get waiting(): boolean {
    return this.#waiting.size > 0;
  }

  get hasDeferred(): boolean {
    return this.#deferred.length > 0;
  }

  get canBegin(): boolean {
    return this.hasDeferred && !(this.#placing !== undefined && this.isOpen(this.#placing));
  }

  isOpen(key: string): boolean {
    return this.#begun.has(key);
  }

  defer(deferred: Deferred<Open>): void {
    this.#deferred.push(deferred);
  }

  dropDeferred(matches: (call: Call) => boolean): void {
    this.#deferred = this.#deferred.filter(({ operation }) => !matches(operation.call));
  }

  /** Takes all deferred operations, but those with an unplaced result go first, singly, in the failed task's order. */
  takeDeferred({ unplaced }: History): Deferred<Open>[] {
    const rank = ({ operation }: Deferred<Open>): number => unplaced.get(operation.key)?.rank ?? Infinity;
    const first = this.#deferred.reduce((best, other) => (rank(other) < rank(best) ? other : best));
    if (rank(first) === Infinity) return this.#deferred.splice(0);
    this.#placing = first.operation.key;
    return this.#deferred.splice(this.#deferred.indexOf(first), 1);
  }

  begin(key: string): void {
    this.#begun.add(key);
  }

  end(key: string): void {
    this.#begun.delete(key);
  }

  wait(key: string): Promise<Wait> {
    return new Promise((resolve) => this.#waiting.set(key, resolve));
  }

  /**
   * Resolves the settled waits in the order of their due times, and returns whether there were any. Timers and children
   * are resolved together, so that their results share a commit.
   */
  settleDue(waits: TaskRecord["waits"]): boolean {
    const due = waits
      .tagged("settled")
      .flatMap(([key, wait]) => (this.#waiting.has(key) ? { key, wait, at: wait.settledAt ?? 0 } : []))
      .sort((a, b) => a.at - b.at);
    const question = due.findIndex(({ wait }) => isQuestion(wait));
    for (const { key, wait } of question < 0 ? due : due.slice(0, Math.max(question, 1))) {
      this.#waiting.get(key)?.(wait);
      this.#waiting.delete(key);
    }
    return due.length > 0;
  }
}
