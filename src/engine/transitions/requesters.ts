/** Who asked for a task, here or further up its chain. They may not answer a question that needs a second person. */
import { hash } from "node:crypto";
import type { Caller } from "../../protocol/caller.ts";
import { MAX_REQUESTERS } from "../../protocol/delegation.ts";
import type { Actor } from "../records/audit.ts";
import type { TaskRecord } from "../records/task.ts";

/** A child gets digests, and not names. They need no proof, because a false one can only block an approval. */
export function requestersOf({ caller: { subject, onBehalfOf }, chain }: TaskRecord): string[] {
  const own = [onBehalfOf ?? [], subject].flat().map(digestOf);
  return [...new Set([...(chain?.requesters ?? []), ...own])].slice(0, MAX_REQUESTERS);
}

/** A resumed task gets a new chain, but keeps its earlier requesters. */
export function withRequesters(chain: TaskRecord["chain"], earlier: string[] | undefined): TaskRecord["chain"] {
  return earlier ? { ...chain, requesters: [...new Set([...earlier, ...(chain?.requesters ?? [])])] } : chain;
}

/** `relayedFrom` is verified. The relay has already checked that person against its own task's caller. */
export function isRequester(task: TaskRecord, by: Caller & Actor, relayedFrom: string | undefined): boolean {
  if (by.operator || by.link) return false;
  if (relayedFrom !== undefined && by.subject === task.caller.subject) return relayedFrom === task.caller.onBehalfOf;
  const person = relayedFrom ?? by.onBehalfOf ?? by.subject;
  const { subject, onBehalfOf } = task.caller;
  // A service that asked for one user may answer for another. A caller that asked for itself may answer for nobody.
  if (by.subject === subject && onBehalfOf === undefined) return true;
  return person === subject || person === onBehalfOf || requestersOf(task).includes(digestOf(person));
}

function digestOf(name: string): string {
  return hash("sha256", `errand requester ${name}`, "base64url").slice(0, 22);
}
