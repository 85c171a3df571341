/**
 * The table `slots`. A ticket is a place in the queue of one or two limits, with a row for each. A task's own
 * transactions add, start and remove its tickets. Only `SlotQueue` grants them.
 */

import type { BulkStatement } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { insertInto } from "../../store/schema.ts";

/**
 * "running" is a step's attempt, and "working" a task that holds its context. A ticket that takes its limits one after
 * the other has its rate "deferred" until its concurrency slot is "reserved".
 */
export const STAGE = { waiting: 0, granted: 1, running: 2, working: 3, reserved: 4, deferred: 5 } as const;

/** The `other_key` of a row that needs no second limit. It is not NULL, so that an index can find it like any other. */
export const NO_KEY = "";

export interface Limit {
  key: string;
  max: number;
  /** Only a rate has it. */
  per?: number;
}

export interface Ticket {
  id: string;
  /** Its place in the order of arrival. It outlasts the ticket if the step must queue again. */
  arrival: string;
  limits: readonly Limit[];
}

declare module "../../engine/observations.ts" {
  interface Observations {
    /** These limits may now have a slot and someone who waits for it. */
    slotsChanged: { keys: string[] };
  }
}

const INSERT = insertInto("slots");
const TICKET = "slots.task_id = given.task_id AND slots.ticket = given.ticket";
const START: BulkStatement = {
  phase: 1,
  keyLength: 3,
  columns: "task_id text, ticket text, limit_key text, stage integer, ends_at bigint",
  sql: `UPDATE slots SET stage = given.stage, ends_at = given.ends_at FROM given WHERE ${TICKET} AND slots.limit_key = given.limit_key`,
};
/** The row of a rate stays until its period is over. */
export const RELEASE: BulkStatement = {
  phase: 2,
  columns: "task_id text, ticket text",
  sql: `DELETE FROM slots USING given WHERE ${TICKET} AND slots.ends_at IS NULL`,
};

/** `wait` is the key of the step's wait. A task's own ticket has none. */
export function addTicket(tx: Transaction, ticket: Ticket, wait: string | null, stage: number = STAGE.waiting): void {
  const { id, arrival, limits } = ticket;
  for (const { key, max, per } of limits) {
    const other = limits.find((limit) => limit.key !== key);
    const others = [other?.key ?? NO_KEY, other?.max ?? 0, null];
    const rest = [arrival, JSON.stringify(wait), stage, tx.now, null];
    tx.write(INSERT, tx.current.id, id, key, max, per ? 1 : 0, ...others, ...rest);
  }
  if (stage === STAGE.waiting) reportChange(tx, ticket);
}

export function startTicket(tx: Transaction, { id }: Ticket, { key }: Limit, stage: number, endsAt?: number): void {
  tx.write(START, tx.current.id, id, key, stage, endsAt ?? null);
}

export function releaseTicket(tx: Transaction, ticket: Ticket): void {
  tx.write(RELEASE, tx.current.id, ticket.id);
  reportChange(tx, ticket);
}

export function reportChange(tx: Transaction, { limits }: Ticket): void {
  tx.observations.push({ kind: "slotsChanged", keys: limits.map(({ key }) => key) });
}
