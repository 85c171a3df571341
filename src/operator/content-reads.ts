/** Adds to a task's audit that an operator has read its content. */

import type { TaskRecord } from "../engine/records/task.ts";
import type { Runtime } from "../service/runtime.ts";
import { type Operator, operatorIn } from "./identity.ts";

/** The console polls, so further reads by the same operator within this time add no entry. */
const QUIET_MS = 10 * 60_000;
const MAX_REMEMBERED = 1000;

export class ContentReads {
  readonly #tasks: Runtime["tasks"];
  readonly #recent = new Map<string, { at: number; written: Promise<unknown> }>();

  constructor(tasks: Runtime["tasks"]) {
    this.#tasks = tasks;
  }

  /** Await it before the content is sent, so that no read is missing from the audit. */
  async record({ id, caller }: TaskRecord, operator: Operator, what: "steps" | "messages"): Promise<void> {
    const by = operatorIn(caller.tenant, operator);
    const key = `${id} ${what} ${by.verified} ${by.subject}`;
    const at = this.#tasks.now();
    let read = this.#recent.get(key);
    if (!read || at - read.at >= QUIET_MS) {
      read = { at, written: this.#tasks.change(id, (tx) => tx.audit({ kind: "content-read", by, what })) };
      this.#recent.delete(key);
      this.#recent.set(key, read);
      const [oldest = ""] = this.#recent.keys();
      if (this.#recent.size > MAX_REMEMBERED) this.#recent.delete(oldest);
    }
    try {
      await read.written;
    } catch (error) {
      this.#recent.delete(key);
      throw error;
    }
  }
}
