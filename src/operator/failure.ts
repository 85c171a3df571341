/** Finds in a task's audit log why it has failed, or why it is held. */

import type { AuditEntry, Mismatch } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { readKey } from "../engine/run/keys.ts";
import type { FailureView } from "./step-views.ts";

/** Takes the entries in order. */
export class Diagnosis {
  #attempt: (AuditEntry & { kind: "tried" }) | undefined;
  #failure: FailureView | undefined;
  /** The calls for which the task is held now. */
  mismatched: Mismatch | undefined;

  add(entry: AuditEntry): void {
    if (entry.kind === "tried" && entry.trace) this.#attempt = entry;
    else if (entry.kind === "mismatched") this.mismatched = entry;
    else if (entry.kind === "released") this.#failure = this.mismatched = undefined;
    else if (entry.kind === "threw") {
      // The code gets a step's error rebuilt from the journal, so only the attempt has the real stack.
      const { key = "", trace } = this.#attempt ?? {};
      const isOfStep = trace?.name === entry.trace.name && trace.message === entry.trace.message;
      this.#failure = isOfStep ? { ...trace, step: readKey(key).name } : entry.trace;
    }
  }

  of({ held }: TaskRecord): { failure?: FailureView; mismatch?: { was: string; now: string } } {
    const found = held === undefined ? undefined : this.mismatched;
    return { failure: this.#failure, mismatch: found && { was: found.was, now: found.now } };
  }
}
