/** A task's push configs. */
import { invalidParams } from "../../protocol/errors.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import { type PushEvents, type Secret, type Webhook, webhookSecret } from "../../store/records.ts";
import type { Draft } from "./draft.ts";

interface Registration extends Pick<Webhook, "id" | "destination" | "version" | "dialled"> {
  events: PushEvents;
  /** The config itself. */
  secret: Secret;
}

/** One that takes the place of another keeps its undelivered notifications, and tries them at once. */
export function register(draft: Draft, { events, secret, ...webhook }: Registration, limits: Limits): void {
  const { task, now } = draft;
  const others = (task.webhooks ?? []).filter(({ id }) => id !== webhook.id);
  if (others.length >= limits.pushConfigs) {
    const description = `names a task whose push configs are at ${describeLimit(limits, "pushConfigs")}; delete one`;
    throw invalidParams({ field: "taskId", description });
  }
  task.webhooks = [...others, { id: webhook.id, events }];
  draft.webhooks.set(webhook.id, { ...webhook, taskId: task.id, revision: task.version, dueAt: now, attempts: 0 });
  draft.secrets.set(secret.name, secret);
}

export function unregister({ task, webhooks, secrets }: Draft, id: string): undefined | false {
  if (!task.webhooks?.some((webhook) => webhook.id === id)) return false;
  task.webhooks = task.webhooks.filter((webhook) => webhook.id !== id);
  webhooks.set(id, undefined);
  secrets.set(webhookSecret(id), undefined);
}
