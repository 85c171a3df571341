/** Stores the events that come for tasks. */

import { hash } from "node:crypto";
import sql from "sql-template-tag";
import { validate as isUuid } from "uuid";
import { codeFor } from "../../agent/versions.ts";
import { toRecordable } from "../../engine/recordable.ts";
import { type TaskRecord, taskNotFound } from "../../engine/records/task.ts";
import { placeholderFor } from "../../engine/run/redactor.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { A2AError } from "../../protocol/errors.ts";
import { describeLimit, type Limits } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import { stateName } from "../../protocol/states.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { addUnread, checkRoomForEvent, unreadOf } from "../inbox/inbox.ts";
import { dataOf } from "./event-data.ts";
import { eventName } from "./events.ts";
import { type EventWait, findWait, matchEvents, type StoredEvent } from "./records.ts";
import { VERDICT_WAIT_MS } from "./wait-for.ts";

const KEY_WINDOW_MS = 30 * 86_400_000;

const sendSchema = option.object({ taskId: option.name, name: eventName, idempotencyKey: option.name.optional() });

interface Address {
  /** The first task of those that resume each other. */
  firstTaskId: string;
  name: string;
  secret?: string;
}

interface Posted {
  body: Buffer;
  headers: Headers;
}

/** Thrown to leave a transaction with nothing written. */
class Resumed {
  readonly as: string;
  constructor(as: string) {
    this.as = as;
  }
}

export class EventReceiver {
  readonly #env: FeatureEnvironment;

  constructor(env: FeatureEnvironment) {
    this.#env = env;
  }

  /** Reads the last three segments of an event's URL. Throws unless this store made it. */
  async addressIn(path: string): Promise<Address> {
    const [firstTaskId = "", encoded = "", secret = ""] = path.split("/").slice(-3);
    const name = Buffer.from(encoded, "base64url").toString();
    if (await this.#env.links.isValid(["event", firstTaskId, name], secret)) return { firstTaskId, name, secret };
    throw new A2AError("TASK_NOT_FOUND", "This is no event URL of this server. Use the whole URL that the agent gave.");
  }

  async send(taskId: string, name: string, data: unknown, idempotencyKey?: string): Promise<void> {
    const { tasks, limits } = this.#env;
    option.parse(sendSchema, { taskId, name, idempotencyKey }, "The call of sendEvent");
    const body = Buffer.from(JSON.stringify(toRecordable(data ?? null, "The event's data", limits)));
    const [start] = isUuid(taskId) ? await tasks.journal(taskId, 0) : [];
    const { firstTaskId = taskId } = (start?.entry.value ?? {}) as { firstTaskId?: string };
    const headers = new Headers({ "content-type": "application/json" });
    await this.#store(taskId, { firstTaskId, name }, { body, headers }, idempotencyKey);
  }

  /** Resolves once the event is stored. Rejects if the code refuses it at once. */
  post(address: Address, posted: Posted): Promise<void> {
    return this.#store(address.firstTaskId, address, posted, posted.headers.get("idempotency-key") || undefined);
  }

  async #store(taskId: string, address: Address, posted: Posted, idempotencyKey: string | undefined): Promise<void> {
    const { tasks, limits } = this.#env;
    const { firstTaskId, name } = address;
    if (posted.body.length > limits.eventBytes) throw tooLarge(limits);
    await dataOf(posted.body, posted.headers.get("content-type") ?? "", limits);

    const now = tasks.now();
    const key =
      idempotencyKey && hash("sha256", JSON.stringify(["event", firstTaskId, name, idempotencyKey]), "base64url");
    const idempotency = key ? { key, now, expiresAt: now + KEY_WINDOW_MS } : undefined;
    for (let id = taskId; ; ) {
      let awaited: number | undefined;
      const add = (tx: Transaction): void => {
        awaited = this.#add(tx, address, posted, key);
      };
      try {
        await tasks.change(id, add, idempotency);
      } catch (error) {
        id = await this.#nextTask(error, id, firstTaskId);
        continue;
      }
      return awaited === undefined ? undefined : this.#verdict(id, awaited);
    }
  }

  /** Returns the event's number if the code is about to check it. */
  #add(
    tx: Transaction,
    { name, secret }: Address,
    { body, headers }: Posted,
    key: string | undefined,
  ): number | undefined {
    const { task } = tx;
    // While earlier events are being handed on, it queues behind them.
    if (task.resume?.as !== undefined && unreadOf(task).length === 0) throw new Resumed(task.resume.as);
    if (!this.#mayGoOn(task)) {
      const message = `The task has ended as ${stateName(tx.state)}, and takes no more events.`;
      throw new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId: task.id } });
    }
    if (!findWait(tx, name, tx.now)) checkRoomForEvent(tx, this.#env.limits, name);

    const wanted = (task.features.events?.headers ?? []).flatMap(([event, names]) => (event === name ? names : []));
    const event: StoredEvent = {
      body: body.toString("latin1"),
      contentType: headers.get("content-type") ?? "",
      headers: Object.fromEntries([...headers].filter(([header]) => wanted.includes(header))),
      receivedAt: tx.now,
      key,
    };
    const json = JSON.stringify(event);
    const number = addUnread(tx, { name }, secret ? json.replaceAll(secret, placeholderFor(secret)) : json);
    tx.audit({ kind: "event-received", name });
    matchEvents(tx, name);
    const wait = task.waits.get(unreadOf(task).at(-1)?.readBy ?? "") as EventWait | undefined;
    return wait?.checks && task.held === undefined ? number : undefined;
  }

  /** A failed task may be resumed. So may a child that rejected its task, or that its parent canceled. */
  #mayGoOn(task: TaskRecord): boolean {
    const { finishedAt, status, chain, caller, epoch, resume } = task;
    if (finishedAt === undefined || resume?.as !== undefined) return true;
    if ((epoch === 0 && !resume) || codeFor(this.#env.agents, task)?.executor) return false;
    if (status.state === "TASK_STATE_FAILED") return true;
    const byParent = status.message?.metadata?.canceledBy === caller.subject;
    return chain?.parent !== undefined && (status.state === "TASK_STATE_REJECTED" || byParent);
  }

  async #nextTask(error: unknown, id: string, firstTaskId: string): Promise<string> {
    if (error instanceof Resumed) return error.as;
    if (!(error instanceof A2AError && error.code === "TASK_NOT_FOUND")) throw error;
    const query = sql`SELECT task_id AS id FROM origins WHERE first_id = ${firstTaskId} AND task_id > ${id} ORDER BY task_id LIMIT 1`;
    const [later] = isUuid(id) ? await this.#env.store.db.all<{ id: string }>(query) : [];
    if (!later) throw taskNotFound(id);
    return later.id;
  }

  async #verdict(id: string, number: number): Promise<void> {
    const isJudged = (task: TaskRecord): boolean =>
      task.readyAt === undefined || !unreadOf(task).some((one) => one.number === number);
    // The event is stored, so the sender is told that if no verdict comes.
    const task = await this.#env.tasks
      .waitUntil(id, isJudged, () => AbortSignal.timeout(VERDICT_WAIT_MS))
      .catch(() => {});
    const refusal = task?.features.events?.refused?.find((one) => one.number === number);
    if (refusal) throw new A2AError("INVALID_PARAMS", `The agent refused the event: ${refusal.why}.`);
  }
}

export function tooLarge(limits: Limits): A2AError {
  const message = `The event is over ${describeLimit(limits, "eventBytes")}. Send a URL or an id in place of the content.`;
  return new A2AError("REQUEST_TOO_LARGE", message);
}
