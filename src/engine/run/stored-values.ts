import type { JournalEntry } from "../records/journal.ts";
import { taskNotFound } from "../records/task.ts";
import type { Result } from "./replay.ts";
import type { Run } from "./run.ts";

/** The large results that a replay has left in the store. It loads them a page at a time, as it comes to them. */
export class StoredValues {
  readonly #run: Run;
  #page: { from: number; entries: JournalEntry[] } | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  /** The result with its value, or `undefined` if that must be loaded first. */
  complete(result: Result): Result | undefined {
    if (result.storedAt === undefined) return result;
    return this.#page?.entries[result.storedAt - this.#page.from];
  }

  async load({ storedAt: from = 0 }: Result): Promise<void> {
    const { env, task } = this.#run;
    this.#page = undefined;
    const page = await this.#run.retryWhileUnavailable(() => env.tasks.journal(task.id, from));
    if (page.length === 0) throw taskNotFound(task.id);
    this.#page = { from, entries: page.map(({ entry }) => entry) };
  }
}
