import { randomUUID } from "node:crypto";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { OutboundGuard, OutboundResponse } from "../../net/outbound/guard.ts";
import { backoffMs } from "../../protocol/backoff.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { CHALLENGE_PARAMETER, SIGNATURE_HEADER, TOKEN_HEADERS } from "../../protocol/push.ts";
import type { TaskPushNotificationConfig } from "../../protocol/types.ts";
import type { Store } from "../../store/store.ts";
import type { Vault } from "../../store/vault.ts";
import { idsOf, type Telemetry } from "../../telemetry/telemetry.ts";
import { contextIn, headersFor } from "../../telemetry/trace-context.ts";
import type { Files } from "../files/files.ts";
import type { Outbox } from "./outbox.ts";
import { payloadOf } from "./payload.ts";
import type { Webhook } from "./records.ts";
import { webhookSecret } from "./records.ts";
import type { PushSettings } from "./settings.ts";
import type { PushSigner } from "./signer.ts";

/** How many attempts are kept for the operator's timeline. */
const MAX_TRIES_KEPT = 20;
const MAX_BACKOFF_MS = 15 * 60_000;
const MAX_RETRY_AFTER_MS = 3_600_000;
const CHALLENGE_BYTES = 1024;
/** A receiver that refuses a body this long may close the connection midway, with or without a 413. */
const LONG_BODY_LENGTH = 64 * 1024;
const FAILURES_BEFORE_BRIEF = 2;

interface SenderOptions extends Telemetry {
  store: Store;
  outbox: Outbox;
  vault: Vault;
  files: Files;
  guard: OutboundGuard;
  signer: PushSigner;
  settings: PushSettings;
  siteUrl: (requestOrigin?: string) => string;
}

interface Failure {
  error: string;
  /** The receiver's `Retry-After`, in milliseconds. */
  pause?: number;
  /** The receiver answered 410 Gone. */
  gone?: boolean;
}

/** Makes one attempt to deliver a webhook's next notification, and stores the result. */
export class WebhookSender {
  readonly #options: SenderOptions;

  constructor(options: SenderOptions) {
    this.#options = options;
  }

  /** An attempt that `signal` aborts does not count. */
  async attempt(webhook: Webhook, signal: AbortSignal): Promise<void> {
    const { store, outbox, vault, settings, tracer, metrics } = this.#options;
    const seq = await outbox.next(webhook);
    const secret = await vault.read(webhook.taskId, webhookSecret(webhook.id));
    const task = await store.task(webhook.taskId);
    if (seq === undefined || secret === undefined || !task) return outbox.settle(webhook, seq);
    const config: TaskPushNotificationConfig = JSON.parse(secret);
    const unproven = settings.challenge && !webhook.proven;
    const attributes = {
      "a2a.task.id": task.id,
      "errand.push.destination": webhook.destination,
      "errand.attempt": webhook.attempts + 1,
    };
    const span = tracer?.start("webhook", { parent: contextIn(task), kind: "client", attributes });
    const notice = { task, seq, trace: span ? { ...span.context } : headersFor(task) };
    const start = store.now();
    const attempt = unproven ? this.#challenge(config, signal) : this.#deliver(webhook, config, notice, signal);
    const failure = await attempt.catch((error: unknown): Failure => {
      if (signal.aborted || !(error instanceof ErrandError) || error.code === "UNAVAILABLE") throw error;
      return { error: error.message };
    });
    span?.end({ error: failure && "NOT_DELIVERED" });
    metrics?.pushAttempts.inc({ outcome: failure ? "failed" : "delivered" });
    const end = store.now();
    const tries = [...(webhook.tries ?? []), { start, end, error: failure?.error }].slice(-MAX_TRIES_KEPT);
    if (failure) return this.#postpone(task, { ...webhook, tries }, failure);
    const fresh = { ...webhook, tries, attempts: 0, error: undefined, dueAt: end };
    if (unproven) return outbox.settle({ ...fresh, proven: true });
    return outbox.settle({ ...fresh, delivered: (webhook.delivered ?? 0) + 1 }, seq);
  }

  async #challenge(config: TaskPushNotificationConfig, signal: AbortSignal): Promise<Failure | undefined> {
    const { guard, settings } = this.#options;
    const value = randomUUID();
    const url = new URL(config.url);
    url.search += `${url.search ? "&" : ""}${CHALLENGE_PARAMETER}=${value}`;
    const request = { headers: headersOf(config), timeout: settings.timeout, maxBytes: CHALLENGE_BYTES, signal };
    const response = await guard.request(url.href, request);
    if (response.bytes.toString().trim() === value) return undefined;
    const error = `The receiver answered the challenge with HTTP ${response.status}, and not with the value of ${CHALLENGE_PARAMETER}.`;
    return { ...failureOf(response), error };
  }

  async #deliver(
    webhook: Webhook,
    config: TaskPushNotificationConfig,
    { task, seq, trace }: { task: TaskRecord; seq: number; trace: Record<string, string> },
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { store, files, guard, signer, settings, siteUrl } = this.#options;
    const payload = await payloadOf(store, task, webhook, seq, (value) =>
      files.links.linked(value, () => siteUrl(webhook.requestOrigin)),
    );
    if (!payload) return undefined;
    const about = {
      iss: siteUrl(webhook.requestOrigin),
      aud: config.url,
      taskId: webhook.taskId,
      configId: webhook.id,
      seq,
    };
    const post = async (body: string): Promise<OutboundResponse> => {
      const jwt = await signer.sign(about, body);
      const headers = {
        ...trace,
        ...headersOf(config, jwt),
        [SIGNATURE_HEADER]: jwt,
        "content-type": payload.mediaType,
      };
      const reset = body.length > LONG_BODY_LENGTH;
      return guard.request(config.url, { body, headers, reset, timeout: settings.timeout, signal });
    };
    const { full, brief } = payload;
    if (full === undefined) return failureOf(await post(brief));
    const response = await post(full).catch((error: unknown) => {
      if (signal.aborted || full.length <= LONG_BODY_LENGTH || webhook.attempts < FAILURES_BEFORE_BRIEF) throw error;
    });
    // Falls back to the brief form, or one large artifact would block all later notifications.
    return failureOf(response && response.status !== 413 ? response : await post(brief));
  }

  async #postpone(task: TaskRecord, webhook: Webhook, { error, pause = 0, gone }: Failure): Promise<void> {
    const { store, outbox, settings, log } = this.#options;
    const attempts = webhook.attempts + 1;
    const { backoff, retries } = settings;
    const wait = Math.max(
      backoffMs(attempts, backoff, Math.max(backoff, MAX_BACKOFF_MS)),
      Math.min(pause, MAX_RETRY_AFTER_MS),
    );
    const now = store.now();
    const deadAt = gone || attempts > retries ? now : undefined;
    await outbox.settle({ ...webhook, attempts, error, dueAt: now + Math.round(wait), deadAt });
    const { id: configId, destination } = webhook;
    const fields = { ...idsOf(task), configId, destination, attempts, reason: error };
    if (deadAt) log.error(fields, "A webhook was given up; its notifications are kept as dead letters");
    else log[attempts === 1 ? "warn" : "debug"](fields, "A notification was not delivered, and will be tried again");
  }
}

/** A config with the Bearer scheme and no credentials gets the server's own JWT as its token. */
function headersOf({ token, authentication }: TaskPushNotificationConfig, jwt?: string): Record<string, string> {
  const { scheme = "", credentials = /^bearer$/i.test(scheme) ? jwt : undefined } = authentication ?? {};
  return {
    ...(token !== undefined && Object.fromEntries(TOKEN_HEADERS.map((name) => [name, token]))),
    ...(credentials !== undefined && { authorization: `${scheme} ${credentials}` }),
  };
}

function failureOf({ status, retryAfter = "" }: OutboundResponse): Failure | undefined {
  if (status < 300) return undefined;
  const pause = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
  const hint = status < 400 ? " A webhook's redirect is not followed: register the final URL." : "";
  return { error: `The receiver answered HTTP ${status}.${hint}`, pause, gone: status === 410 };
}
