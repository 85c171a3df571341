/** The writes to the tables `webhooks` and `outbox`. */

import type { BulkStatement, RowWrite } from "../../engine/storage.ts";
import { keyOf } from "../../store/keys.ts";
import { insertInto, TABLES, upsertInto } from "../../store/schema.ts";
import type { Webhook, WebhookRef } from "./records.ts";
import { queueKey } from "./records.ts";

const KEY = "task_id text, webhook_key text";
const at = (table: string): string => `${table}.task_id = given.task_id AND ${table}.webhook_key = given.webhook_key`;
// A webhook that was registered again during a delivery must still get that event, perhaps at another URL.
const SAME_REVISION = `${at("webhooks")} AND webhooks.revision = given.revision`;

const SETTLE: BulkStatement = {
  phase: -3,
  keyLength: 2,
  columns: TABLES.webhooks[1],
  sql: `UPDATE webhooks SET due_at = given.due_at, dead_at = given.dead_at, record = given.record FROM given WHERE ${SAME_REVISION}`,
};
const DELIVERED: BulkStatement = {
  phase: -2,
  columns: `${KEY}, revision integer, seq integer`,
  sql: `DELETE FROM outbox USING given WHERE ${at("outbox")} AND outbox.seq = given.seq AND EXISTS (SELECT 1 FROM webhooks WHERE ${SAME_REVISION})`,
};
const DELETES = ["webhooks", "outbox"].map(
  (table): BulkStatement => ({ phase: -1, columns: KEY, sql: `DELETE FROM ${table} USING given WHERE ${at(table)}` }),
);
const PUT = upsertInto("webhooks");
const NOTIFY = insertInto("outbox");
/** A webhook has a due time only while it has something to deliver. */
const RESCHEDULE: BulkStatement = {
  phase: 1,
  keyLength: 2,
  columns: `${KEY}, at bigint`,
  sql: `UPDATE webhooks SET due_at = CASE WHEN dead_at IS NULL AND EXISTS (SELECT 1 FROM outbox WHERE ${at("outbox")})
    THEN coalesce(due_at, given.at) END FROM given WHERE ${at("webhooks")}`,
};

export function putWebhook(webhook: Webhook): RowWrite[] {
  return [[PUT, stateOf(webhook)], reschedule(webhook, webhook.dueAt)];
}

export function deleteWebhook(ref: WebhookRef): RowWrite[] {
  return DELETES.map((statement) => [statement, keysOf(ref)]);
}

export function addNotifications(ref: WebhookRef, numbers: readonly number[], now: number): RowWrite[] {
  if (numbers.length === 0) return [];
  return [...numbers.map((seq): RowWrite => [NOTIFY, [...keysOf(ref), seq]]), reschedule(ref, now)];
}

export function settleWebhook(webhook: Webhook, delivered: number | undefined): RowWrite[] {
  const done: RowWrite[] = delivered ? [[DELIVERED, [...keysOf(webhook), webhook.revision, delivered]]] : [];
  return [[SETTLE, stateOf(webhook)], ...done, reschedule(webhook, webhook.dueAt)];
}

/** A dead webhook, with its deliveries due again. */
export function revived(webhook: Webhook, now: number): Webhook {
  return { ...webhook, deadAt: undefined, error: undefined, attempts: 0, dueAt: now };
}

function reschedule(ref: WebhookRef, dueAt: number): RowWrite {
  return [RESCHEDULE, [...keysOf(ref), dueAt]];
}

function keysOf({ taskId, id }: WebhookRef): string[] {
  return [taskId, keyOf(id)];
}

function stateOf({ dueAt, ...webhook }: Webhook): RowWrite[1] {
  const { revision, deadAt = null } = webhook;
  return [...keysOf(webhook), revision, queueKey(webhook), dueAt, deadAt, JSON.stringify(webhook)];
}
