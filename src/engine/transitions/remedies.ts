/** An operator's decisions about a held task, other than releasing or failing it. */

import type { Actor } from "../records/audit.ts";
import { CALLS_KEY } from "../records/journal.ts";
import type { Remedy } from "../records/task.ts";
import type { Transaction } from "../transaction.ts";
import { release } from "./lifecycle.ts";
import { endWait } from "./waits.ts";

/** Accepts the changed operation, or allows a new child in place of one that could not be resumed. */
export function applyRemedy(tx: Transaction, remedy: Remedy, by: Actor): void {
  const { task } = tx;
  if (remedy.kind === "accept") {
    const { key, digest, was, now } = remedy;
    tx.record({ key: CALLS_KEY, value: { [key]: { accepted: digest } } });
    tx.audit({ kind: "change-accepted", by, key, was, now });
  } else {
    const { key, delegationId } = remedy;
    tx.record({ key: CALLS_KEY, value: { [key]: { resendIn: task.id } } });
    endWait(tx, task.children.get(delegationId)?.waitKey ?? key);
    task.children.delete(delegationId);
    tx.audit({ kind: "resent", by, key });
  }
  release(tx, by);
}
