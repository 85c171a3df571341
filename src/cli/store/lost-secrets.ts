/** Finding and deleting the secrets that no key opens, so that a store whose key is lost can be served again. */

import sql from "sql-template-tag";
import { TaskRepository } from "../../engine/repository/task-repository.ts";
import { webhookSecret } from "../../features/webhooks/records.ts";
import { unregister } from "../../features/webhooks/registration.ts";
import { parsed } from "../../store/database.ts";
import type { Keyring } from "../../store/keyring.ts";
import { keyOf } from "../../store/keys.ts";
import type { Secret } from "../../store/secrets.ts";
import { isSecret } from "../../store/secrets.ts";
import type { Store } from "../../store/store.ts";
import { SERVER } from "../../store/vault.ts";

const BATCH = 500;

export function kindOf({ taskId, name }: Secret): "signing key" | "webhook" | "credential" {
  if (taskId === SERVER) return "signing key";
  return name.startsWith(webhookSecret("")) ? "webhook" : "credential";
}

/** Yields the secrets in batches. The caller may delete a batch before it asks for the next. */
export async function* unreadableSecrets({ db }: Store, keyring: Keyring): AsyncGenerator<Secret[]> {
  const after = (last?: Secret): Promise<Secret[]> =>
    parsed(
      db,
      "secrets",
      sql`SELECT task_id AS id, record AS json FROM secrets WHERE (task_id, name_key) > (${last?.taskId ?? ""}, ${last ? keyOf(last.name) : ""})
      ORDER BY task_id, name_key LIMIT ${BATCH}`,
    );
  for (let page = await after(); page.length > 0; page = await after(page.at(-1))) {
    yield page.filter((secret) => keyring.open(secret) === undefined);
  }
}

/** A webhook's secret holds its URL, so the webhook is deleted too, with its undelivered notifications. */
export async function deleteSecrets(store: Store, secrets: readonly Secret[]): Promise<void> {
  const scheduler = { enqueue() {}, remind() {} };
  // The features are not running, so a task keeps the due time that they gave it.
  const tasks = new TaskRepository({
    storage: store,
    scheduler,
    hooks: [{ dueAt: ({ wakeAt }) => wakeAt }],
    now: Date.now,
  });
  const webhooks = secrets.filter((secret) => kindOf(secret) === "webhook");
  await Promise.all(
    webhooks.map(({ taskId, name }) =>
      tasks.apply(taskId, (tx) => unregister(tx, name.slice(webhookSecret("").length))),
    ),
  );
  await store.db.transaction(...secrets.map((secret) => sql`DELETE FROM secrets WHERE ${isSecret(secret)}`));
}
