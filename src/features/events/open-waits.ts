/**
 * A wait that has lost a `Promise.race` stays open, and takes the next event. No run can see that the code has stopped
 * awaiting it, so the sign is a later wait for the same name.
 */

import type { Operation } from "../../engine/run/operation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";

const RISK = "If that one has lost a Promise.race, it still takes the next event";
const FIX =
  "Use the timeout of waitFor in place of the race, or give each wait a signal and abort the loser's. " +
  "Parallel branches need a name or a signal each";

/** The waits of one run that have no `signal`, and so cannot be withdrawn. */
export class OpenWaits {
  readonly #byName = new Map<string, Set<Operation>>();

  /** Throws if an earlier wait of this name is open. Waits that the code calls together are parallel on purpose. */
  check({ run, call, openWait }: Operation, name: string): void {
    // They were added in the order of their positions.
    const [first] = this.#byName.get(name) ?? [];
    if (openWait || !first || first.call.record.position >= call.record.position) return;
    const why = `waitFor(${quote(name)}) was called while an earlier one is still waiting`;
    const error = new ErrandError("INVALID_OPTIONS", `${why}. ${RISK}. ${FIX}.`);
    run.misused(error);
    throw error;
  }

  /** Returns the function that removes it. */
  add(operation: Operation, name: string): () => void {
    const open = this.#byName.get(name) ?? new Set();
    this.#byName.set(name, open.add(operation));
    return () => {
      open.delete(operation);
      if (open.size === 0) this.#byName.delete(name);
    };
  }
}
