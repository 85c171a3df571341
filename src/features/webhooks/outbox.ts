import type { Sql } from "sql-template-tag";
import sql, { empty, raw } from "sql-template-tag";
import type { Owner } from "../../engine/records/task.ts";
import type { TaskRepository } from "../../engine/repository/task-repository.ts";
import type { Database } from "../../store/database.ts";
import { keyOf, ownerKey, searchable } from "../../store/keys.ts";
import { isNotDamaged } from "../../store/quarantine.ts";
import type { Queue, Webhook, WebhookRef } from "./records.ts";
import { queueKey } from "./records.ts";
import { settleWebhook } from "./rows.ts";

const TOPIC = "push";
const OWN_ROWS = raw("outbox.task_id = webhooks.task_id AND outbox.webhook_key = webhooks.webhook_key");

/** The notifications that are yet to be delivered, in order for each webhook. */
export class Outbox {
  readonly #db: Database;
  readonly #tasks: Pick<TaskRepository, "writeRows">;
  readonly #listeners = new Set<(queue: Queue) => void>();

  constructor(db: Database, tasks: Pick<TaskRepository, "writeRows">) {
    this.#db = db;
    this.#tasks = tasks;
  }

  /** Calls `listener` for each queue that may have changed, on any replica. Returns an unsubscribe function. */
  watch(listener: (queue: Queue) => void): () => void {
    this.#listeners.add(listener);
    const stop = this.#db.feed?.onSignal(TOPIC, async () => {
      for (const queue of await this.queues()) listener(queue);
    });
    return () => {
      this.#listeners.delete(listener);
      stop?.();
    };
  }

  /** Call it after a commit. With no listener here, it signals the replica that delivers. */
  wake(queue: Queue): void {
    if (this.#listeners.size === 0) this.#db.feed?.signal(TOPIC);
    for (const listener of this.#listeners) listener(queue);
  }

  async webhook(ref: WebhookRef): Promise<Webhook | undefined> {
    return (await this.#select(sql`FROM webhooks WHERE ${isAt(ref)}`))[0];
  }

  /** The queues with something to deliver. It is a skip scan of the index, so a long queue does not slow it. */
  async queues(): Promise<Queue[]> {
    const due = sql`FROM webhooks WHERE due_at IS NOT NULL AND ${isNotDamaged("webhooks.task_id")}`;
    const webhooks = await this.#select(sql`FROM (WITH RECURSIVE found (key) AS (
        SELECT (SELECT queue_key ${due} ORDER BY queue_key LIMIT 1)
        UNION ALL SELECT (SELECT queue_key ${due} AND queue_key > key ORDER BY queue_key LIMIT 1) FROM found WHERE key IS NOT NULL
      ) SELECT key, (SELECT task_id ${due} AND queue_key = key LIMIT 1) AS id FROM found) first
      CROSS JOIN webhooks WHERE task_id = first.id AND queue_key = first.key`);
    return webhooks.map(({ destination, caller }) => ({ destination, caller }));
  }

  /** The queue's webhooks that have something to deliver, by due time. */
  waiting(queue: Queue, limit: number): Promise<Webhook[]> {
    return this.#select(
      sql`FROM webhooks WHERE queue_key = ${queueKey(queue)} AND due_at IS NOT NULL AND ${isNotDamaged("webhooks.task_id")} ORDER BY due_at LIMIT ${limit}`,
    );
  }

  /** The number of the first event that the webhook has yet to get. */
  async next(ref: WebhookRef): Promise<number | undefined> {
    return (await this.#db.all<{ seq: number }>(sql`SELECT seq FROM outbox WHERE ${isAt(ref)} ORDER BY seq LIMIT 1`))[0]
      ?.seq;
  }

  /**
   * Stores the webhook and removes the `delivered` event, unless the webhook was deleted or registered
   * again.
   */
  async settle(webhook: Webhook, delivered?: number): Promise<void> {
    await this.#tasks.writeRows(settleWebhook(webhook, delivered));
    this.wake(webhook);
  }

  /** The webhooks that were given up, oldest first: one caller's, or everyone's. */
  dead(owner: Owner | undefined, limit: number, offset = 0): Promise<(Webhook & { pending: number })[]> {
    const owned = owner
      ? sql`AND EXISTS (SELECT 1 FROM tasks WHERE id = task_id AND owner_key = ${ownerKey(owner)})`
      : empty;
    return this.#select<{ pending: number }>(sql`, (SELECT count(*) FROM outbox WHERE ${OWN_ROWS}) AS pending
      FROM webhooks WHERE dead_at IS NOT NULL AND ${isNotDamaged("webhooks.task_id")} ${owned} ORDER BY dead_at, task_id, webhook_key LIMIT ${limit} OFFSET ${offset}`);
  }

  async #select<More = object>(rest: Sql): Promise<(Webhook & More)[]> {
    const rows = await this.#db.all<{ task: string; json: string }>(
      sql`SELECT task_id AS task, record AS json, coalesce(due_at, 0) AS "dueAt" ${rest}`,
    );
    return rows.map(({ task, json, ...columns }) => ({
      ...this.#db.quarantine.decode(task, "webhooks", () => JSON.parse(json)),
      ...columns,
    }));
  }
}

function isAt({ taskId, id }: WebhookRef): Sql {
  return sql`task_id = ${searchable(taskId)} AND webhook_key = ${keyOf(id)}`;
}
