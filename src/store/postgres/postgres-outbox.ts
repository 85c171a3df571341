import type { Owner, Webhook } from "../records.ts";
import type { Outbox, WebhookRef } from "../store.ts";
import type { Batches } from "./batches.ts";
import type { Connections } from "./connections.ts";
import { keyOf, ownerKey, searchable } from "./keys.ts";
import type { News } from "./news.ts";

const AT = "task_id = $1 AND webhook_key = $2";

export class PostgresOutbox implements Outbox {
  readonly #db: Connections;
  readonly #batches: Batches;
  readonly #news: News;

  constructor(db: Connections, batches: Batches, news: News) {
    this.#db = db;
    this.#batches = batches;
    this.#news = news;
  }

  watch(listener: (destination: string) => void): () => void {
    return this.#news.watchOutbox(listener);
  }

  async webhook({ taskId, id }: WebhookRef): Promise<Webhook | undefined> {
    return (await this.#select(`FROM webhooks WHERE ${AT}`, searchable(taskId), keyOf(id)))[0];
  }

  async destinations(): Promise<string[]> {
    // From one destination to the next along the index, so that a long line for one costs nothing.
    const first = "SELECT destination_key, destination FROM webhooks WHERE due_at IS NOT NULL";
    const rows = await this.#db.rows<{ destination: string }>(
      `WITH RECURSIVE found AS (
         (${first} ORDER BY destination_key LIMIT 1)
         UNION ALL SELECT next.* FROM found, LATERAL (${first} AND destination_key > found.destination_key ORDER BY destination_key LIMIT 1) next
       ) SELECT destination FROM found`,
    );
    return rows.map(({ destination }) => destination);
  }

  waiting(destination: string, limit: number): Promise<Webhook[]> {
    return this.#select(
      "FROM webhooks WHERE destination_key = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT $2",
      keyOf(destination),
      limit,
    );
  }

  async next({ taskId, id }: WebhookRef): Promise<number | undefined> {
    return (
      await this.#db.rows<{ seq: number }>(`SELECT seq FROM outbox WHERE ${AT} ORDER BY seq LIMIT 1`, taskId, keyOf(id))
    )[0]?.seq;
  }

  settle(webhook: Webhook, delivered?: number): Promise<void> {
    return this.#batches.add({ taskId: webhook.taskId }, async ({ rows }) => {
      rows.settle(webhook, delivered);
      return () => {};
    });
  }

  dead(owner: Owner | undefined, limit: number): Promise<(Webhook & { pending: number })[]> {
    return this.#select<{ pending: number }>(
      `, (SELECT count(*) FROM outbox WHERE outbox.task_id = webhooks.task_id AND outbox.webhook_key = webhooks.webhook_key) AS pending
       FROM webhooks WHERE dead_at IS NOT NULL AND ($1::text IS NULL OR EXISTS (SELECT FROM tasks WHERE id = task_id AND owner_key = $1))
       ORDER BY dead_at LIMIT $2`,
      owner && ownerKey(owner),
      limit,
    );
  }

  async #select<More = object>(rest: string, ...values: unknown[]): Promise<(Webhook & More)[]> {
    const rows = await this.#db.rows<{ json: string }>(
      `SELECT record AS json, coalesce(due_at, 0) AS "dueAt" ${rest}`,
      ...values,
    );
    return rows.map(({ json, ...columns }) => ({ ...JSON.parse(json), ...columns }));
  }
}
