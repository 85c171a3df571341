/** The table `secrets`, for values that are kept out of every record, event and journal. */

import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import type { RowWrite } from "../engine/storage.ts";
import type { Transaction } from "../engine/transaction.ts";
import type { Database } from "./database.ts";
import { keyOf } from "./keys.ts";
import { deleteFrom, upsertInto } from "./schema.ts";

export interface Secret {
  taskId: string;
  name: string;
  /** Tells which key `value` is encrypted with. Empty when there is none. */
  keyId: string;
  value: string;
}

export const PUT_SECRET = upsertInto("secrets");
const DELETE_SECRET = deleteFrom("secrets");

export function secretRow(secret: Secret): RowWrite[1] {
  return [secret.taskId, keyOf(secret.name), secret.keyId, JSON.stringify(secret)];
}

export function deleteSecret(tx: Transaction, name: string): void {
  tx.write(DELETE_SECRET, tx.current.id, keyOf(name));
}

export function isSecret({ taskId, name }: Pick<Secret, "taskId" | "name">): Sql {
  return sql`task_id = ${taskId} AND name_key = ${keyOf(name)}`;
}

/** The ids of the keys that encrypt the stored secrets. */
export async function keyIdsOf(db: Database): Promise<string[]> {
  return (await db.all<{ id: string }>(sql`SELECT DISTINCT key_id AS id FROM secrets`)).map(({ id }) => id);
}
