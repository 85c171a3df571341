import type { Owner, Webhook } from "../records.ts";
import type { Change, Outbox, WebhookRef } from "../store.ts";
import { fromJson, ownerColumns, toJson } from "./columns.ts";
import type { Database, SqlValue } from "./database.ts";
import type { GroupCommit } from "./group-commit.ts";

const AT = "task_id = ? AND webhook_id = ?";

function keyOf({ taskId, id }: WebhookRef): SqlValue[] {
  return [taskId, toJson(id)];
}

export class SqliteOutbox implements Outbox {
  readonly #db: Database;
  readonly #commits: GroupCommit;
  readonly #listeners = new Set<(destination: string) => void>();

  constructor(db: Database, commits: GroupCommit) {
    this.#db = db;
    this.#commits = commits;
  }

  /** Its part of a task's change, inside the transaction. Returns what to do after the commit. */
  apply({ task, webhooks, outbox }: Change): (() => void) | undefined {
    if (!webhooks?.size && !outbox?.length) return undefined;
    const woken: string[] = [];
    for (const [id, webhook] of webhooks ?? []) {
      if (webhook) woken.push(this.#put(webhook));
      else {
        for (const table of ["webhooks", "outbox"])
          this.#db.run(`DELETE FROM ${table} WHERE ${AT}`, task.id, toJson(id));
      }
    }
    for (const { webhookId: id, seq, at } of outbox ?? []) {
      const key = keyOf({ taskId: task.id, id });
      this.#db.run("INSERT INTO outbox (task_id, webhook_id, seq) VALUES (?, ?, ?)", ...key, seq);
      const sql = `UPDATE webhooks SET due_at = ? WHERE ${AT} AND due_at IS NULL AND dead_at IS NULL RETURNING destination`;
      woken.push(...this.#db.all<{ destination: string }>(sql, at, ...key).map(({ destination }) => destination));
    }
    return () => this.#tell(woken);
  }

  watch(listener: (destination: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async webhook(ref: WebhookRef): Promise<Webhook | undefined> {
    return this.#get(ref);
  }

  async destinations(): Promise<string[]> {
    const sql = "SELECT DISTINCT destination FROM webhooks WHERE due_at IS NOT NULL";
    return this.#db.all<{ destination: string }>(sql).map(({ destination }) => destination);
  }

  async waiting(destination: string, limit: number): Promise<Webhook[]> {
    return this.#select("WHERE destination = ? AND due_at IS NOT NULL ORDER BY due_at LIMIT ?", destination, limit);
  }

  async next(ref: WebhookRef): Promise<number | undefined> {
    return this.#next(ref);
  }

  settle(webhook: Webhook, delivered?: number): Promise<void> {
    return this.#commits.add(() => {
      // One that was registered anew meanwhile has yet to be sent this, perhaps at another URL.
      if (this.#get(webhook)?.revision !== webhook.revision) return () => {};
      if (delivered) this.#db.run(`DELETE FROM outbox WHERE ${AT} AND seq = ?`, ...keyOf(webhook), delivered);
      const destination = this.#put(webhook);
      return () => this.#tell([destination]);
    });
  }

  async dead(owner: Owner | undefined, limit: number): Promise<(Webhook & { pending: number })[]> {
    const owned = "AND EXISTS (SELECT 1 FROM tasks WHERE id = task_id AND agent = ? AND tenant = ? AND subject = ?)";
    const sql = `WHERE dead_at IS NOT NULL ${owner ? owned : ""} ORDER BY dead_at LIMIT ?`;
    const count = `SELECT count(*) AS pending FROM outbox WHERE ${AT}`;
    return this.#select(sql, ...(owner ? ownerColumns(owner) : []), limit).map((webhook) => ({
      ...webhook,
      pending: this.#db.get<{ pending: number }>(count, ...keyOf(webhook))?.pending ?? 0,
    }));
  }

  #next(ref: WebhookRef): number | undefined {
    return this.#db.get<{ seq: number }>(`SELECT seq FROM outbox WHERE ${AT} ORDER BY seq LIMIT 1`, ...keyOf(ref))?.seq;
  }

  #get(ref: WebhookRef): Webhook | undefined {
    return this.#select(`WHERE ${AT}`, ...keyOf(ref))[0];
  }

  /** Returns its destination. */
  #put({ dueAt, ...webhook }: Webhook): string {
    const { destination, deadAt } = webhook;
    const waits = deadAt === undefined && this.#next(webhook) !== undefined;
    this.#db.run(
      "INSERT OR REPLACE INTO webhooks (task_id, webhook_id, destination, due_at, dead_at, record) VALUES (?, ?, ?, ?, ?, ?)",
      ...keyOf(webhook),
      destination,
      waits ? dueAt : null,
      deadAt ?? null,
      toJson(webhook),
    );
    return destination;
  }

  #select(rest: string, ...values: SqlValue[]): Webhook[] {
    const sql = `SELECT record AS json, coalesce(due_at, 0) AS dueAt FROM webhooks ${rest}`;
    return this.#db
      .all<{ json: string; dueAt: number }>(sql, ...values)
      .map(({ json, dueAt }) => ({ ...fromJson<Webhook>(json), dueAt }));
  }

  #tell(destinations: readonly string[]): void {
    for (const destination of new Set(destinations)) for (const listener of this.#listeners) listener(destination);
  }
}
