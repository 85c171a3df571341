import type { Secret } from "../records.ts";
import type { Change, Secrets } from "../store.ts";
import { fromJson, toJson } from "./columns.ts";
import type { Database } from "./database.ts";
import type { GroupCommit } from "./group-commit.ts";

const AT = "task_id = ? AND name = ?";

export class SqliteSecrets implements Secrets {
  readonly #db: Database;
  readonly #commits: GroupCommit;
  #replaced = false;

  constructor(db: Database, commits: GroupCommit) {
    this.#db = db;
    this.#commits = commits;
  }

  /** Its part of a task's change, inside the transaction. */
  apply({ task, secrets }: Change): void {
    for (const [name, secret] of secrets ?? []) {
      if (secret) this.#put(secret);
      else this.#db.run(`DELETE FROM secrets WHERE ${AT}`, task.id, toJson(name));
    }
  }

  async get(taskId: string, name: string): Promise<Secret | undefined> {
    return this.#get(taskId, name);
  }

  add(secret: Secret): Promise<Secret> {
    return this.#commits.add(() => {
      const earlier = this.#get(secret.taskId, secret.name);
      if (!earlier) this.#put(secret);
      return () => earlier ?? secret;
    });
  }

  replace(before: Secret, after: Secret): Promise<void> {
    return this.#commits.add(() => {
      if (this.#get(before.taskId, before.name)?.value === before.value) this.#put(after);
      this.#replaced = true;
      return () => {};
    });
  }

  async notUnder(keyId: string, limit: number): Promise<Secret[]> {
    // Unlike `!=`, the two ranges use the index.
    const sql = "SELECT record AS json FROM secrets WHERE key_id < ?1 OR key_id > ?1 LIMIT ?2";
    const found = this.#db.all<{ json: string }>(sql, keyId, limit);
    // Until a checkpoint, the files still have what the replaced ones were.
    if (found.length === 0 && this.#replaced) this.#db.checkpoint();
    return found.map(({ json }) => fromJson(json));
  }

  #get(taskId: string, name: string): Secret | undefined {
    const row = this.#db.get<{ json: string }>(`SELECT record AS json FROM secrets WHERE ${AT}`, taskId, toJson(name));
    return row && fromJson(row.json);
  }

  #put(secret: Secret): void {
    const sql = "INSERT OR REPLACE INTO secrets (task_id, name, key_id, record) VALUES (?, ?, ?, ?)";
    this.#db.run(sql, secret.taskId, toJson(secret.name), secret.keyId, toJson(secret));
  }
}
