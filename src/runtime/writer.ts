import { setTimeout as delay } from "node:timers/promises";
import { A2AError } from "../protocol/errors.ts";
import type { TaskRecord } from "../store/records.ts";
import type { Ledger } from "./ledger.ts";
import { inScope } from "./scope.ts";
import type { Transition } from "./state/draft.ts";

const RETRY_AFTER = 500;
/** How long a shutdown waits for the store to take the tasks back. */
export const LAST_WRITES = 2000;

/** Waits out an outage of the store, unless `stopped`, so that the outage is not taken for the agent's failure. */
export async function patiently<Value>(use: () => Promise<Value>, stopped: () => boolean): Promise<Value> {
  for (;;) {
    try {
      return await use();
    } catch (error) {
      if (!(error instanceof A2AError && error.code === "UNAVAILABLE") || stopped()) throw error;
      await delay(RETRY_AFTER, undefined, { ref: false });
    }
  }
}

interface Batch {
  transitions: Transition[];
  written: Promise<void>;
}

/**
 * The writes of a runner or a visit, in order. Those that gather while one is on its way share the next transaction. They count only
 * while the claim holds. When the store cannot write they wait for it, so that a full disk fails no task.
 */
export class Writer {
  readonly #ledger: Ledger;
  readonly #id: string;
  /** Whether the claim holds. */
  readonly holds: (task: TaskRecord) => boolean;
  readonly #onWritten: (task?: TaskRecord) => void;
  #open: Batch | undefined;
  #latest: Promise<void> = Promise.resolve();
  #unwritten = 0;
  #abandoned = false;

  /** `onWritten` gets the task after each write, which is how a runner that heard nothing else learns of a lost claim or an erasure. */
  constructor(ledger: Ledger, id: string, holds: Writer["holds"], onWritten: (task?: TaskRecord) => void) {
    this.#ledger = ledger;
    this.#id = id;
    this.holds = holds;
    this.#onWritten = onWritten;
  }

  get pending(): boolean {
    return this.#unwritten > 0;
  }

  /** Resolves when the transition is on disk, or is known never to count. */
  write(transition: Transition): Promise<void> {
    if (!this.#open) {
      const transitions: Transition[] = [];
      this.#unwritten++;
      this.#latest = inScope(undefined, () => this.#latest.then(() => this.#commit(transitions)));
      this.#open = { transitions, written: this.#latest };
    }
    this.#open.transitions.push(transition);
    return this.#open.written;
  }

  /** Drops what is not yet written, as a crash would. */
  abandon(): void {
    this.#abandoned = true;
  }

  async #commit(transitions: Transition[]): Promise<void> {
    const all: Transition = (draft) => {
      if (this.#open?.transitions === transitions) this.#open = undefined;
      if (this.#abandoned || !this.holds(draft.task)) return false;
      for (const transition of transitions) if (this.holds(draft.task)) transition(draft);
    };
    const attempt = async (): Promise<void> => {
      if (this.#abandoned) return;
      const task = await this.#ledger.apply(this.#id, all);
      this.#unwritten--;
      this.#onWritten(task);
    };
    await patiently(attempt, () => false);
  }
}
