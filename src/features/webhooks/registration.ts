/** A task's push configs, and the notifications that its transactions put in the outbox. */

import type { Feature } from "../../engine/feature.ts";
import type { LogEvent } from "../../engine/records/event.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { invalidParams } from "../../protocol/errors.ts";
import { describeLimit } from "../../protocol/limits.ts";
import { isInterrupted } from "../../protocol/states.ts";
import { callerKey } from "../../store/keys.ts";
import { deleteSecret } from "../../store/secrets.ts";
import type { FeatureEnvironment } from "../environment.ts";
import type { Outbox } from "./outbox.ts";
import type { PushEvents, Webhook } from "./records.ts";
import { webhookSecret } from "./records.ts";
import { addNotifications, deleteWebhook, putWebhook } from "./rows.ts";

interface Registration extends Pick<Webhook, "id" | "destination" | "version" | "requestOrigin"> {
  events: PushEvents;
  /** The push config as JSON. It is stored as a secret. */
  config: string;
}

/** Registers a push config. If it replaces another, the undelivered notifications are kept and retried at once. */
export function register(
  tx: Transaction,
  { vault, limits }: Pick<FeatureEnvironment, "vault" | "limits">,
  { events, config, ...webhook }: Registration,
): void {
  const { task, now } = tx;
  const { id, destination } = webhook;
  const others = (task.features.webhooks ?? []).filter((other) => other.id !== id);
  if (others.length >= limits.pushConfigs) {
    const description = `names a task whose push configs are at ${describeLimit(limits, "pushConfigs")}; delete one`;
    throw invalidParams({ field: "taskId", description });
  }
  task.features.webhooks = [...others, { id, events, destination }];
  const caller = callerKey(task.caller);
  tx.rows.push(...putWebhook({ ...webhook, caller, taskId: task.id, revision: task.version, dueAt: now, attempts: 0 }));
  vault.put(tx, webhookSecret(id), config);
}

export function unregister(tx: Transaction, id: string): void {
  const { features, id: taskId } = tx.task;
  if (!features.webhooks?.some((webhook) => webhook.id === id)) return;
  features.webhooks = features.webhooks.filter((webhook) => webhook.id !== id);
  tx.rows.push(...deleteWebhook({ taskId, id }));
  deleteSecret(tx, webhookSecret(id));
}

/** An outbox row only names its event. The body is made from the task's events when it is sent. */
export function webhooks(outbox: Outbox): Feature {
  return {
    beforeCommit(tx) {
      const { id: taskId, features } = tx.current;
      for (const { id, events } of features.webhooks ?? []) {
        const numbers = (events === "all" ? tx.events : signalsIn(tx)).map(({ seq }) => seq);
        for (const row of addNotifications({ taskId, id }, numbers, tx.now)) tx.rows.push(row);
      }
    },
    afterCommit({ current, rows }) {
      if (rows.length === 0) return;
      for (const { destination } of current.features.webhooks ?? [])
        outbox.wake({ destination, caller: callerKey(current.caller) });
    },
  };
}

/** The events that change the state, ask a question, or end an artifact. */
function signalsIn({ before, events }: Transaction): LogEvent[] {
  let { state } = before.status;
  return events.filter(({ update: { task, statusUpdate, artifactUpdate }, answer }) => {
    if (!statusUpdate) return task !== undefined || artifactUpdate?.lastChunk === true;
    const previous = state;
    state = statusUpdate.status.state;
    // A correction repeats the status, and asks nothing new.
    return state !== previous || (isInterrupted(state) && answer?.metadata?.correction !== true);
  });
}

/** Copies the failed task's push configs to the task that resumes it, except its parent's callback. */
export async function inheritWebhooks(
  env: FeatureEnvironment,
  outbox: Outbox,
  failed: TaskRecord,
  tx: Transaction,
): Promise<void> {
  for (const { id, events } of failed.features.webhooks ?? []) {
    if (failed.chain?.parent && id === failed.messageId) continue;
    const webhook = await outbox.webhook({ taskId: failed.id, id });
    const stored = await env.vault.read(failed.id, webhookSecret(id));
    if (!webhook || stored === undefined) continue;
    const { destination, version, requestOrigin } = webhook;
    const config = JSON.stringify({ ...JSON.parse(stored), taskId: tx.task.id });
    register(tx, env, { id, destination, version, requestOrigin, events, config });
  }
}
