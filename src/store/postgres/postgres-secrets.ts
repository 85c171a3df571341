import type { Secret } from "../records.ts";
import type { Secrets } from "../store.ts";
import type { Connections } from "./connections.ts";
import { keyOf } from "./keys.ts";

const AT = "task_id = $1 AND name_key = $2";

export class PostgresSecrets implements Secrets {
  readonly #db: Connections;

  constructor(db: Connections) {
    this.#db = db;
  }

  async get(taskId: string, name: string): Promise<Secret | undefined> {
    return (await this.#db.parsed<Secret>(`SELECT record AS json FROM secrets WHERE ${AT}`, taskId, keyOf(name)))[0];
  }

  async add(secret: Secret): Promise<Secret> {
    const sql = `INSERT INTO secrets VALUES ($1, $2, $3, $4)
                 ON CONFLICT (task_id, name_key) DO UPDATE SET key_id = secrets.key_id RETURNING record AS json`;
    const [stored = secret] = await this.#db.parsed<Secret>(
      sql,
      secret.taskId,
      keyOf(secret.name),
      secret.keyId,
      JSON.stringify(secret),
    );
    return stored;
  }

  async replace(before: Secret, after: Secret): Promise<void> {
    const sql = `UPDATE secrets SET key_id = $3, record = $4 WHERE ${AT} AND record = $5`;
    await this.#db.rows(
      sql,
      before.taskId,
      keyOf(before.name),
      after.keyId,
      JSON.stringify(after),
      JSON.stringify(before),
    );
  }

  notUnder(keyId: string, limit: number): Promise<Secret[]> {
    // Unlike `<>`, the two ranges use the index.
    return this.#db.parsed(
      "SELECT record AS json FROM secrets WHERE key_id < $1 OR key_id > $1 LIMIT $2",
      keyId,
      limit,
    );
  }
}
