/** The four operations on push configs (§3.1.7 to §3.1.10), and their dead letters. */

import { hash, randomUUID } from "node:crypto";
import { A2AError, invalidParams } from "../protocol/errors.ts";
import { compact, quote } from "../protocol/json.ts";
import type { Method } from "../protocol/methods.ts";
import type * as wire from "../protocol/types.ts";
import { ONLY_CONFIG } from "../protocol/v03/decode.ts";
import { type TaskRecord, webhookSecret } from "../store/records.ts";
import type { WebhookRef } from "../store/store.ts";
import { type Call, ownerOf } from "./call.ts";
import type { Environment } from "./environment.ts";
import type { PreparedAgent } from "./prepared-agent.ts";
import type { Transition } from "./state/draft.ts";
import { register, unregister } from "./state/webhooks.ts";

type Config = wire.TaskPushNotificationConfig;

const MOST_DEAD_LETTERS = 1000;
/** A page token holds an id, which may have half of a surrogate pair. UTF-8 would lose that. */
const TOKEN_ENCODING = "utf16le";

/** A push config whose deliveries were given up. Its notifications are kept as long as its task is. */
export interface DeadLetter {
  taskId: string;
  /** The push config's. */
  id: string;
  url: string;
  /** How many notifications wait. */
  pending: number;
  attempts: number;
  /** Why the last attempt failed. */
  error: string;
  /** When it was given up, in ISO 8601. */
  since: string;
}

export interface InlineConfig {
  isStored(taskId: string): Promise<boolean>;
  /** Gives it to the message's task. */
  register: Transition;
}

export class PushConfigs {
  readonly #env: Environment;

  constructor(env: Environment) {
    this.#env = env;
  }

  /** Checks the config that came with a message. */
  inline(call: Call, config: Config): InlineConfig {
    // So that a client which sends its config with every message of a task has one, and not one for each.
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
    await this.#env.ledger.change(taskId, this.#registration(call, { ...config, id }, "url"));
    return shown({ ...config, id, taskId });
  }

  async get(call: Call, { taskId, id }: wire.TaskPushNotificationConfigRequest): Promise<Config> {
    const { webhooks = [] } = await this.#task(call, "GetTaskPushNotificationConfig", taskId);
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
    const { webhooks = [] } = await this.#task(call, "ListTaskPushNotificationConfigs", taskId);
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
    await this.#env.ledger.change(taskId, (draft) => unregister(draft, id));
    return {};
  }

  /** The caller's own, or with no caller everyone's. */
  async deadLetters(call?: Call): Promise<DeadLetter[]> {
    const letters: DeadLetter[] = [];
    for (const dead of await this.#env.ledger.store.outbox.dead(call && ownerOf(call), MOST_DEAD_LETTERS)) {
      const { taskId, id, pending, attempts, error = "", deadAt = 0 } = dead;
      const config = (!call || (await this.#mayList(call, taskId))) && (await this.#read(dead));
      if (config)
        letters.push({ taskId, id, url: config.url, pending, attempts, error, since: new Date(deadAt).toISOString() });
    }
    return letters;
  }

  /** Starts a config's deliveries afresh. With no caller it is the operator who asks. */
  async retry({ taskId, id }: WebhookRef, call?: Call): Promise<void> {
    const { outbox } = this.#env.ledger.store;
    if (call) await this.#task(call, "CreateTaskPushNotificationConfig", taskId);
    const webhook = await outbox.webhook({ taskId, id });
    if (!webhook) throw configNotFound(taskId, id);
    if (webhook.deadAt === undefined) return;
    await outbox.settle({
      ...webhook,
      deadAt: undefined,
      error: undefined,
      attempts: 0,
      dueAt: this.#env.ledger.now(),
    });
  }

  #registration(call: Call, config: Config & { id: string }, field: string): Transition {
    const { guard, vault, limits, pushEvents: events } = this.#env;
    checkPushes(call.agent);
    const url = new URL(config.url);
    const fault = guard.policy.fault(url);
    if (fault) throw invalidParams({ field, description: fault });
    const { version = "1.0", dialled } = call;
    return (draft) => {
      const taskId = draft.task.id;
      const secret = vault.seal(taskId, webhookSecret(config.id), toStore({ ...config, taskId }));
      register(draft, { id: config.id, destination: url.origin, version, dialled, events, secret }, limits);
    };
  }

  async #task(call: Call, operation: Method, id: string): Promise<TaskRecord> {
    checkPushes(call.agent);
    const task = await this.#env.ledger.read(id);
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

/** The receiver's credentials go in, and come out only in a delivery. */
function shown({ id, taskId, url, token, authentication }: Config): Config {
  return compact({ id, taskId, url, token, authentication: authentication && { scheme: authentication.scheme } });
}

export function checkPushes(agent: PreparedAgent): void {
  if (agent.definition.pushNotifications !== false) return;
  const message = "Push notifications are not supported by this agent. Subscribe to the task, or poll it.";
  throw new A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED", message);
}
