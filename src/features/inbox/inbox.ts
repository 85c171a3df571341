/**
 * A task's inbox holds the events and corrections that it has not read. The record lists them, and the table `inbox`
 * has their content.
 */

import sql from "sql-template-tag";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import { type Database, parsed } from "../../store/database.ts";
import { deleteFrom, insertInto } from "../../store/schema.ts";

interface Unread {
  number: number;
  /** An event has a name, and a correction the id of its message. */
  name?: string;
  messageId?: string;
  bytes: number;
  /** When it was added. */
  at: number;
  /** The key of the operation that is about to read it. */
  readBy?: string;
}

interface Inbox {
  /** The number of the last one that came. */
  last: number;
  unread: readonly Unread[];
  /** The number of the last one that it took over from the task that it resumes. */
  inherited?: number;
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    inbox?: Readonly<Inbox>;
  }
}

/** The events of all names together may be this many times `limits.unreadEvents`. */
const TOTAL_FACTOR = 5;

const PUT = insertInto("inbox");
const DELETE = { ...deleteFrom("inbox"), phase: 1 };

export function unreadOf({ features }: Pick<TaskRecord, "features">): readonly Unread[] {
  return features.inbox?.unread ?? [];
}

export function updateInbox({ task: { features } }: Transaction, changes: Partial<Inbox>): void {
  features.inbox = { last: 0, unread: [], ...features.inbox, ...changes };
}

/** Each name has its own limit, so that events which the code does not read keep out no others. */
export function checkRoomForEvent({ current }: Transaction, limits: Limits, name: string): void {
  const events = unreadOf(current).filter((one) => one.name !== undefined);
  const limit = describeLimit(limits, "unreadEvents");
  if (events.filter((one) => one.name === name).length >= limits.unreadEvents)
    throw noRoom(`events ${quote(name)} are at ${limit}`);
  if (events.length >= TOTAL_FACTOR * limits.unreadEvents)
    throw noRoom(`events of all names are at ${TOTAL_FACTOR} times ${limit}`);
}

export function checkRoomForCorrection({ current }: Transaction, limits: Limits): void {
  if (unreadOf(current).filter(({ name }) => name === undefined).length >= limits.unreadEvents)
    throw noRoom(`corrections are at ${describeLimit(limits, "unreadEvents")}`);
}

function noRoom(what: string): A2AError {
  const message = `The task's unread ${what}. Send it again when the task has read some.`;
  return new A2AError("RATE_LIMITED", message, { retryAfter: 60_000 });
}

/** `body` is JSON. Returns the number that it is given. */
export function addUnread(
  tx: Transaction,
  { name, messageId }: Pick<Unread, "name" | "messageId">,
  body: string,
): number {
  const number = (tx.current.features.inbox?.last ?? 0) + 1;
  const added: Unread = { number, name, messageId, bytes: body.length, at: tx.now };
  updateInbox(tx, { last: number, unread: [...unreadOf(tx.current), added] });
  tx.write(PUT, tx.current.id, number, body);
  return number;
}

export function removeUnread(tx: Transaction, numbers: readonly number[]): void {
  updateInbox(tx, { unread: unreadOf(tx.current).filter(({ number }) => !numbers.includes(number)) });
  for (const number of numbers) tx.write(DELETE, tx.current.id, number);
}

/** Resolves to `undefined` if it has been read meanwhile. */
export async function readUnread<Content>(db: Database, taskId: string, number: number): Promise<Content | undefined> {
  const query = sql`SELECT task_id AS id, body AS json FROM inbox WHERE task_id = ${taskId} AND number = ${number}`;
  return (await parsed<Content>(db, "inbox", query))[0];
}

/** Copies what the failed task had not read to the task that resumes it. */
export async function inheritInbox(db: Database, failed: TaskRecord, tx: Transaction): Promise<void> {
  const { inbox } = failed.features;
  if (!inbox) return;
  updateInbox(tx, { inherited: inbox.last });
  for (const one of inbox.unread) {
    const content = await readUnread(db, failed.id, one.number);
    if (content !== undefined) addUnread(tx, one, JSON.stringify(content));
  }
}
