/** The four operations on push configs (§3.1.7 to §3.1.10), and their dead letters. */

import { hash, randomUUID } from "node:crypto";
import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import type { Transition } from "../engine/transaction.ts";
import type { WebhookRef } from "../features/webhooks/records.ts";
import { webhookSecret } from "../features/webhooks/records.ts";
import { register, unregister } from "../features/webhooks/registration.ts";
import { revived } from "../features/webhooks/rows.ts";
import { A2AError, invalidParams } from "../protocol/errors.ts";
import { compact, quote } from "../protocol/json.ts";
import type { Method } from "../protocol/methods.ts";
import type * as wire from "../protocol/types.ts";
import { ONLY_CONFIG } from "../protocol/v03/decode.ts";
import { type Call, ownerOf } from "./call.ts";
import type { ServiceEnvironment } from "./environment.ts";

type Config = wire.TaskPushNotificationConfig;

const MAX_DEAD_LETTERS = 1000;
/** A page token contains an id, which may have half of a surrogate pair. UTF-8 would corrupt that. */
const TOKEN_ENCODING = "utf16le";

/** A push config whose deliveries were given up. Its notifications are kept as long as its task is. */
export interface DeadLetter {
  taskId: string;
  /** The push config's id. */
  id: string;
  url: string;
  /** The number of undelivered notifications. */
  pending: number;
  attempts: number;
  /** Why the last attempt failed. */
  error: string;
  /** When it was given up, in ISO 8601. */
  since: string;
}

export interface InlineConfig {
  isStored(taskId: string): Promise<boolean>;
  /** Registers the config on the message's task. */
  register: Transition;
}

export class PushConfigs {
  readonly #env: ServiceEnvironment;

  constructor(env: ServiceEnvironment) {
    this.#env = env;
  }

  /** Checks the config that came with a message. */
  inline(call: Call, config: Config): InlineConfig {
    // The default id comes from the URL, so a config that is sent with every message is stored once.
    const id = config.id ?? hash("sha256", config.url).slice(0, 32);
    const field = "configuration.taskPushNotificationConfig.url";
    return {
      isStored: async (taskId) =>
        (await this.#env.vault.read(taskId, webhookSecret(id))) === toStore({ ...config, id, taskId }),
      register: this.#registration(call, { ...config, id }, field),
    };
  }

  async create(call: Call, { taskId = "", ...config }: Config): Promise<Config> {
    await this.#task(call, "CreateTaskPushNotificationConfig", taskId);
    const { id = randomUUID() } = config;
    await this.#env.tasks.change(taskId, this.#registration(call, { ...config, id }, "url"));
    return shown({ ...config, id, taskId });
  }

  async get(call: Call, { taskId, id }: wire.TaskPushNotificationConfigRequest): Promise<Config> {
    const { webhooks = [] } = (await this.#task(call, "GetTaskPushNotificationConfig", taskId)).features;
    const anyWillDo = call.version === "0.3" && id === ONLY_CONFIG;
    const found = webhooks.find((webhook) => webhook.id === id) ?? (anyWillDo ? webhooks.at(-1) : undefined);
    const config = found && (await this.#read({ taskId, id: found.id }));
    if (config) return config;
    throw configNotFound(taskId, id);
  }

  async list(
    call: Call,
    { taskId, pageSize, pageToken }: wire.ListTaskPushNotificationConfigsRequest,
  ): Promise<wire.ListTaskPushNotificationConfigsResponse> {
    const { webhooks = [] } = (await this.#task(call, "ListTaskPushNotificationConfigs", taskId)).features;
    const after = pageToken && Buffer.from(pageToken, "base64url").toString(TOKEN_ENCODING);
    const rest = webhooks
      .map(({ id }) => id)
      .filter((id) => !after || id > after)
      .sort();
    const page = rest.slice(0, pageSize || undefined);
    const configs = await Promise.all(page.map((id) => this.#read({ taskId, id })));
    const last = page.length < rest.length ? page.at(-1) : undefined;
    const nextPageToken = Buffer.from(last ?? "", TOKEN_ENCODING).toString("base64url");
    return { configs: configs.filter((config) => config !== undefined), nextPageToken };
  }

  async delete(call: Call, { taskId, id }: wire.TaskPushNotificationConfigRequest): Promise<Record<string, never>> {
    await this.#task(call, "DeleteTaskPushNotificationConfig", taskId);
    await this.#env.tasks.change(taskId, (tx) => unregister(tx, id));
    return {};
  }

  /** The dead letters of the caller, or with no `call`, of everyone. */
  async deadLetters(call?: Call): Promise<DeadLetter[]> {
    const letters: DeadLetter[] = [];
    for (const dead of await this.#env.outbox.dead(call && ownerOf(call), MAX_DEAD_LETTERS)) {
      const { taskId, id, pending, attempts, error = "", deadAt = 0 } = dead;
      const config = (!call || (await this.#mayList(call, taskId))) && (await this.#read(dead));
      if (config)
        letters.push({ taskId, id, url: config.url, pending, attempts, error, since: new Date(deadAt).toISOString() });
    }
    return letters;
  }

  /** Restarts the deliveries of a dead webhook. With no `call`, the operator is asking. */
  async retry({ taskId, id }: WebhookRef, call?: Call): Promise<void> {
    const { outbox } = this.#env;
    if (call) await this.#task(call, "CreateTaskPushNotificationConfig", taskId);
    const webhook = await outbox.webhook({ taskId, id });
    if (!webhook) throw configNotFound(taskId, id);
    if (webhook.deadAt === undefined) return;
    await outbox.settle(revived(webhook, this.#env.tasks.now()));
  }

  #registration(call: Call, config: Config & { id: string }, field: string): Transition {
    const { guard, pushEvents: events } = this.#env;
    checkPushes(call.agent);
    const url = new URL(config.url);
    const fault = guard.policy.fault(url);
    if (fault) throw invalidParams({ field, description: fault });
    const { version = "1.0", requestOrigin } = call;
    const webhook = { id: config.id, destination: url.origin, version, requestOrigin, events };
    return (tx) => register(tx, this.#env, { ...webhook, config: toStore({ ...config, taskId: tx.task.id }) });
  }

  async #task(call: Call, operation: Method, id: string): Promise<TaskRecord> {
    checkPushes(call.agent);
    const task = await this.#env.tasks.read(id);
    await this.#env.access.toPush(call, operation, task);
    return task;
  }

  async #mayList(call: Call, taskId: string): Promise<boolean> {
    try {
      await this.#task(call, "ListTaskPushNotificationConfigs", taskId);
      return true;
    } catch (error) {
      if (error instanceof A2AError) return false;
      throw error;
    }
  }

  async #read({ taskId, id }: WebhookRef): Promise<Config | undefined> {
    const stored = await this.#env.vault.read(taskId, webhookSecret(id));
    return stored === undefined ? undefined : shown(JSON.parse(stored));
  }
}

function configNotFound(taskId: string, id: string): A2AError {
  return new A2AError("TASK_NOT_FOUND", `The task has no push config ${quote(id)}.`, { metadata: { taskId } });
}

function toStore({ id, taskId, url, token, authentication }: Config): string {
  return JSON.stringify({ id, taskId, url, token, authentication });
}

/** A config as callers see it, without the receiver's credentials. */
function shown({ id, taskId, url, token, authentication }: Config): Config {
  return compact({ id, taskId, url, token, authentication: authentication && { scheme: authentication.scheme } });
}

export function checkPushes(agent: PreparedAgent): void {
  if (agent.definition.pushNotifications !== false) return;
  const message = "Push notifications are not supported by this agent. Subscribe to the task, or poll it.";
  throw new A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED", message);
}
