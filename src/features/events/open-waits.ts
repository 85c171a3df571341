/**
 * A wait that has lost a `Promise.race` stays open, and takes the next event. No run can see that the code has stopped
 * awaiting it, so the sign is a later wait for the same name.
 */

import type { Operation } from "../../engine/run/operation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";

const RISK = "If that one has lost a Promise.race, it still takes the next event";
const FIX = "Use the timeout of waitFor in place of the race, or give each wait a signal and abort the loser's";

/** The waits of one run that have no `signal`, and so cannot be withdrawn. */
export class OpenWaits {
  readonly #byName = new Map<string, Map<Operation, { hasTimeout: boolean }>>();

  /** Waits that the code calls together are parallel on purpose. So may be one with a `timeout`, which only warns. */
  check({ run, call, openWait }: Operation, name: string): void {
    if (openWait) return;
    let warns = false;
    for (const [other, { hasTimeout }] of this.#byName.get(name) ?? []) {
      // They were added in the order of their positions.
      if (other.call.record.position >= call.record.position) break;
      warns = true;
      if (hasTimeout) continue;
      const why = `waitFor(${quote(name)}) was called while an earlier one is still waiting`;
      const error = new ErrandError("INVALID_OPTIONS", `${why}. ${RISK}. ${FIX}.`);
      run.misused(error);
      throw error;
    }
    const message = `A waitFor began while an earlier one of its name is still waiting. ${RISK}. ${FIX}`;
    if (warns) run.redactor.log.warn({ ...run.logFields, event: name }, message);
  }

  /** Returns the function that removes it. */
  add(operation: Operation, name: string, hasTimeout: boolean): () => void {
    const open = this.#byName.get(name) ?? new Map();
    this.#byName.set(name, open.set(operation, { hasTimeout }));
    return () => {
      open.delete(operation);
      if (open.size === 0) this.#byName.delete(name);
    };
  }
}
