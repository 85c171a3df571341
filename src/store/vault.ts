import sql, { join as joinSql } from "sql-template-tag";
import type { Transaction } from "../engine/transaction.ts";
import { ErrandError } from "../protocol/errors.ts";
import type { Database } from "./database.ts";
import { parsed } from "./database.ts";
import { Keyring, UNENCRYPTED } from "./keyring.ts";
import type { Secret } from "./secrets.ts";
import { isSecret, PUT_SECRET, secretRow } from "./secrets.ts";

const BATCH = 500;

/** Used as the task id of the server's own secrets. */
export const SERVER = "";

export const DROP_COMMAND = "errand store drop-secrets";

/** Reads and writes encrypted secrets. */
export class Vault {
  readonly #db: Database;
  readonly #keyring: Keyring;

  constructor(db: Database, keyring = new Keyring()) {
    this.#db = db;
    this.#keyring = keyring;
  }

  /** Stores a secret of the task with this transaction. */
  put(tx: Transaction, name: string, plain: string): void {
    tx.write(PUT_SECRET, ...secretRow(this.#keyring.seal(tx.current.id, name, plain)));
  }

  async read(taskId: string, name: string): Promise<string | undefined> {
    const [secret] = await parsed<Secret>(
      this.#db,
      "secrets",
      sql`SELECT task_id AS id, record AS json FROM secrets WHERE ${isSecret({ taskId, name })}`,
    );
    return secret && this.#open(secret);
  }

  /** The server's secret of that name. If there is none, `make` creates it. */
  async ensure(name: string, make: () => string): Promise<string> {
    const stored = await this.read(SERVER, name);
    if (stored !== undefined) return stored;
    const row = secretRow(this.#keyring.seal(SERVER, name, make()));
    await this.#db.transaction(sql`INSERT INTO secrets VALUES (${joinSql(row)}) ON CONFLICT DO NOTHING`);
    return this.ensure(name, make);
  }

  /** Re-encrypts every secret with the current key. */
  async reseal(): Promise<void> {
    const { current } = this.#keyring;
    for (;;) {
      // Unlike `<>`, the two ranges use the index.
      const some = sql`SELECT record AS json FROM secrets WHERE key_id < ${current} OR key_id > ${current} LIMIT ${BATCH}`;
      // Sorted, so that replicas that start together lock the rows in the same order.
      const stale = await this.#db.all<{ json: string }>(sql`SELECT json FROM (${some}) stale ORDER BY json`);
      if (stale.length === 0) return;
      let hasPlain = false;
      const updates = stale.map(({ json }) => {
        const secret: Secret = JSON.parse(json);
        const sealed = JSON.stringify(this.#keyring.seal(secret.taskId, secret.name, this.#open(secret)));
        hasPlain ||= secret.keyId === UNENCRYPTED;
        // A secret that has changed since it was read is not updated.
        return sql`UPDATE secrets SET key_id = ${current}, record = ${sealed} WHERE ${isSecret(secret)} AND record = ${json}`;
      });
      await this.#db.transaction(...updates, ...(hasPlain ? this.#db.markForScrub("secrets") : []));
    }
  }

  #open(secret: Secret): string {
    const plain = this.#keyring.open(secret);
    if (plain !== undefined) return plain;
    const message = this.#keyring.has(secret.keyId)
      ? `A secret in the store is damaged. Restore a backup, or drop it with \`${DROP_COMMAND}\`.`
      : "A secret in the store is encrypted with a key that is not set. Give every replica the same ERRAND_ENCRYPTION_KEY.";
    throw new ErrandError("STORE_UNREADABLE", message);
  }
}
