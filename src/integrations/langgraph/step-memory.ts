/** `task.memory` is live only inside a step, and a graph outlives each step. So it borrows whichever step is running. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Memory } from "../../index.ts";

/** What the checkpointer needs of `task.memory`. */
export interface Entries extends Pick<Memory, "get" | "delete" | "list"> {
  set(key: string, value: unknown): Promise<void>;
}

/** For `list`, which by default reads only the last 100. */
export const ALL = 1_000_000;

/** A running step that lends its access to the memory. */
interface Lender {
  signal: AbortSignal;
  enter<Result>(work: () => Result): Result;
  uses: Set<Promise<unknown>>;
}

export class StepMemory implements Entries {
  readonly #memory: Entries;
  readonly #onIdle: () => void;
  readonly #lenders = new Set<Lender>();
  #waiting: (() => void)[] = [];
  #unfinished = 0;

  constructor(memory: Entries, onIdle: () => void) {
    this.#memory = memory;
    this.#onIdle = onIdle;
  }

  get isIdle(): boolean {
    return this.#unfinished === 0;
  }

  /** Call it inside a step, with that step's signal. Reads and writes go through the step while `work` runs. */
  async lend<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const lender: Lender = { signal, enter: AsyncLocalStorage.snapshot(), uses: new Set() };
    this.#lenders.add(lender);
    for (const wake of this.#waiting.splice(0)) wake();
    try {
      return await work();
    } finally {
      this.#lenders.delete(lender);
      await Promise.allSettled(lender.uses);
    }
  }

  get: Entries["get"] = (key) => this.#use(() => this.#memory.get(key));
  set: Entries["set"] = (key, value) => this.#use(() => this.#memory.set(key, value));
  delete: Entries["delete"] = (key) => this.#use(() => this.#memory.delete(key));
  list: Entries["list"] = (options) => this.#use(() => this.#memory.list(options));

  async #use<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#unfinished++;
    try {
      for (;;) {
        const lender = [...this.#lenders].find(({ signal }) => !signal.aborted);
        if (!lender) {
          await new Promise<void>((wake) => this.#waiting.push(wake));
          continue;
        }
        const use = lender.enter(work);
        lender.uses.add(use);
        const result = await use.finally(() => lender.uses.delete(use));
        // The write of a step that has timed out is dropped.
        if (!lender.signal.aborted) return result;
      }
    } finally {
      if (--this.#unfinished === 0) this.#onIdle();
    }
  }
}

export async function deleteAll(entries: Entries, prefix: string): Promise<void> {
  for (;;) {
    const keys = [...(await entries.list({ prefix, last: 500 })).keys()];
    if (keys.length === 0) return;
    await Promise.all(keys.map((key) => entries.delete(key)));
  }
}
