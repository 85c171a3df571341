import { hash, timingSafeEqual } from "node:crypto";
import { invalidOptions } from "../../protocol/errors.ts";
import { compact, quote } from "../../protocol/json.ts";
import {
  CHALLENGE_PARAMETER,
  CONTENT_OMITTED,
  type NotificationClaims,
  SIGNATURE_HEADER,
  TOKEN_HEADERS,
} from "../../protocol/push.ts";
import type { Task } from "../../protocol/types.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { parseEvent, readBody, taskIdOf } from "./body.ts";
import type { Answer, Incoming } from "./http.ts";
import type { PushNotification } from "./options.ts";
import type { Delivery } from "./order.ts";
import { Refusal } from "./refusal.ts";
import type { ReceiverSettings } from "./settings.ts";
import type { SignatureVerifier } from "./signature.ts";
import type { ExpectedTasks } from "./tasks.ts";

const HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
const HEADERS_BY_STATUS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  405: { allow: "GET, POST" },
};

/** Checks one request, with the cheapest checks first, and then calls the user's handler. */
export class RequestHandler {
  readonly #settings: ReceiverSettings;
  readonly #tasks: ExpectedTasks;
  #log: Logger | undefined;
  #verifier: Promise<SignatureVerifier> | undefined;

  constructor(settings: ReceiverSettings, tasks: ExpectedTasks) {
    this.#settings = settings;
    this.#tasks = tasks;
  }

  async respond(request: Incoming): Promise<Answer> {
    let taskId: string | undefined;
    try {
      const challenge = challengeOf(request);
      this.#checkToken(request);
      if (challenge) return { status: 200, headers: { ...HEADERS, "content-type": "text/plain" }, body: challenge };
      const body = await readBody(request, this.#settings.maxBodyBytes);
      const claims = await this.#verify(request, body);
      const event = parseEvent(body);
      taskId = taskIdOf(event) ?? claims?.taskId;
      if (taskId === undefined) throw new Refusal("malformed", "The notification names no task.");
      if (claims && claims.taskId !== taskId) throw new Refusal("altered", "The signature is about another task.");
      await this.#checkExpected(taskId);
      await this.#handle(taskId, { event, body, claims });
      return jsonAnswer(200, { outcome: "handled" });
    } catch (cause) {
      const refusal = cause instanceof Refusal ? cause : new Refusal("failed", "The handler failed.", { cause });
      return this.#refuse(refusal, taskId);
    }
  }

  #checkToken({ header }: Incoming): void {
    const { token } = this.#settings;
    if (token === false) return;
    const bearer = /^Bearer +(.+)/i.exec(header("authorization") ?? "")?.[1];
    const given = [...TOKEN_HEADERS.map(header), bearer].filter((value) => value !== undefined);
    // Compare digests, which have a fixed length, so that timing does not reveal even the token's length.
    const digest = (value: string): Buffer => hash("sha256", value, "buffer");
    if (given.some((value) => timingSafeEqual(digest(value), digest(token)))) return;
    const problem = given.length > 0 ? "The token is not the receiver's" : "There is no token";
    throw new Refusal("wrong-token", `${problem}. Register the push config with the receiver's own.`);
  }

  async #verify(request: Incoming, body: Uint8Array): Promise<NotificationClaims | undefined> {
    const { trust, url } = this.#settings;
    if (!trust) return undefined;
    const jwt = request.header(SIGNATURE_HEADER);
    if (!jwt) throw new Refusal("unsigned", `There is no ${SIGNATURE_HEADER} header.`);
    // Loaded lazily, so that a program that only serves or calls agents does not load jose.
    this.#verifier ??= import("./signature.ts").then(({ SignatureVerifier }) => new SignatureVerifier(trust, url));
    return (await this.#verifier).verify(jwt, body);
  }

  async #checkExpected(taskId: string): Promise<void> {
    if (this.#tasks.has(taskId) || (await this.#settings.isExpected?.(taskId))) return;
    await this.#tasks.awaitSends(taskId);
    if (!this.#tasks.has(taskId)) throw new Refusal("unknown-task", `The task ${quote(taskId)} is not expected here.`);
  }

  #handle(taskId: string, delivery: Delivery): Promise<void> {
    const task = this.#tasks.add(taskId);
    // A notification only makes a client read the task, so clients need not wait for the handler, and duplicates do no
    // harm.
    for (const listener of task.listeners) listener(delivery.event);
    return task.enqueue(async () => {
      task.order.check(delivery);
      await this.#settings.onNotification?.(this.#notificationOf(taskId, delivery));
      task.order.record(delivery);
      if (task.order.ended) this.#tasks.end(taskId);
    });
  }

  #notificationOf(taskId: string, { event, claims }: Delivery): PushNotification {
    const { agent } = this.#settings;
    const { metadata } = event.task ?? event.statusUpdate ?? event.artifactUpdate ?? {};
    return compact({
      taskId,
      event,
      contentOmitted: metadata?.[CONTENT_OMITTED] === true,
      seq: claims?.seq,
      configId: claims?.configId,
      async getTask(): Promise<Task> {
        if (agent) return agent.getTask({ id: taskId });
        throw invalidOptions("getTask has nobody to ask. Give the receiver an agent.");
      },
    });
  }

  async #refuse({ reason, status, message, cause }: Refusal, taskId: string | undefined): Promise<Answer> {
    const level = reason === "failed" ? "error" : reason === "duplicate" ? "debug" : "warn";
    const error = cause === undefined ? undefined : describeError(cause);
    const { log } = this.#settings;
    this.#log ??= typeof log === "string" ? (await import("../../telemetry/logger.ts")).createLogger(log) : log;
    this.#log[level](compact({ outcome: reason, status, taskId, error }), message);
    return jsonAnswer(status, { outcome: reason, message });
  }
}

/** The value to echo, or `undefined` for a notification. */
function challengeOf({ method, url }: Incoming): string | undefined {
  if (method === "POST") return undefined;
  const value = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]).getAll(CHALLENGE_PARAMETER).at(-1);
  if (method !== "GET" || value === undefined) throw new Refusal("wrong-method", "A notification is a POST.");
  if (/^[\w.~=+/-]{1,512}$/.test(value)) return value;
  throw new Refusal("malformed", `The ${CHALLENGE_PARAMETER} is not a plain word of at most 512 characters.`);
}

function jsonAnswer(status: number, body: object): Answer {
  const headers = { ...HEADERS, ...HEADERS_BY_STATUS[status], "content-type": "application/json" };
  return { status, headers, body: JSON.stringify(body) };
}
