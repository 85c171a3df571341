/** What events add to a task's waits, record and audit log, and the transitions of those. */

import type { Wait } from "../../engine/records/wait.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { wake } from "../../engine/transitions/waits.ts";
import { unreadOf, updateInbox } from "../inbox/inbox.ts";

export interface EventWait {
  kind: "event";
  name: string;
  since: number;
  until: number;
  /** The code may refuse an event, so its sender waits for the verdict. */
  checks?: true;
  /** The number of the event that settled it. */
  number?: number;
  settledAt?: number;
}

/** An event, as the inbox has it. */
export interface StoredEvent {
  /** The bytes as Latin-1 text, with a placeholder for the URL's secret. */
  body: string;
  contentType: string;
  headers: Record<string, string>;
  receivedAt: number;
  /** The key of its idempotency record. */
  key?: string;
}

interface EventState {
  /** The names of the headers to keep, for each name of an event that has any. */
  headers: readonly (readonly [event: string, headers: readonly string[]])[];
  /** The latest events that the code has refused, for their senders. */
  refused?: readonly { number: number; at: number; why: string }[];
}

declare module "../../engine/records/wait.ts" {
  interface WaitKinds {
    event: EventWait;
  }
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    events?: Readonly<EventState>;
  }
}

declare module "../../engine/records/audit.ts" {
  interface FeatureActions {
    eventReceived: { kind: "event-received"; name: string };
    eventRefused: { kind: "event-refused"; name: string; reason: string };
  }
}

export function updateEvents({ task: { features } }: Transaction, changes: Partial<EventState>): void {
  features.events = { headers: [], ...features.events, ...changes };
}

/** Gives the unread events of this name to the waits for them, the oldest of each first. */
export function matchEvents(tx: Transaction, name: string): void {
  const unmatched = unreadOf(tx.current).filter((one) => one.name === name && one.readBy === undefined);
  for (const { number, at } of unmatched) {
    const [key, wait] = findWait(tx, name, Math.min(at, tx.now)) ?? [];
    if (!wait) return;
    Object.assign(wait, { number, settledAt: tx.now });
    markReadBy(tx, number, key);
    wake(tx);
  }
}

/** The open wait that takes an event of this time. One that came in time counts, even if the deadline has passed since. */
export function findWait({ task }: Transaction, name: string, at: number): readonly [string, EventWait] | undefined {
  const takes = (wait: Wait): wait is EventWait =>
    wait.kind === "event" && wait.name === name && wait.settledAt === undefined && wait.until >= at;
  return task.waits.find(takes);
}

export function markReadBy(tx: Transaction, number: number, readBy: string | undefined): void {
  updateInbox(tx, { unread: unreadOf(tx.current).map((one) => (one.number === number ? { ...one, readBy } : one)) });
}
