import { randomUUID } from "node:crypto";
import type { OutboundGuard, OutboundResponse } from "../net/outbound/guard.ts";
import { ErrandError } from "../protocol/errors.ts";
import { CHALLENGE_PARAMETER, SIGNATURE_HEADER, TOKEN_HEADERS } from "../protocol/push.ts";
import type { TaskPushNotificationConfig } from "../protocol/types.ts";
import { type TaskRecord, type Webhook, webhookSecret } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { idsOf, type Telemetry } from "../telemetry/telemetry.ts";
import { contextIn, headersFor } from "../telemetry/trace-context.ts";
import { payloadOf } from "./payload.ts";
import type { PushSettings } from "./settings.ts";
import type { PushSigner } from "./signer.ts";

/** For the operator's timeline. */
const TRIES_KEPT = 20;
const LONGEST_BACKOFF = 15 * 60_000;
const LONGEST_RETRY_AFTER = 3_600_000;
const CHALLENGE_BYTES = 1024;
/** A receiver that will not take a body of this length may hang up in the middle of it, with or without a 413. */
const LONG_BODY = 64 * 1024;
const HANG_UPS_BEFORE_BRIEF = 2;

interface CourierOptions extends Telemetry {
  store: Store;
  vault: Vault;
  guard: OutboundGuard;
  signer: PushSigner;
  settings: PushSettings;
  siteUrl: (dialled?: string) => string;
}

interface Failure {
  error: string;
  /** Milliseconds for which the receiver asked to be left alone. */
  pause?: number;
  /** The receiver wants no more. */
  gone?: boolean;
}

/** Makes one attempt at a webhook's next notification, and stores how it went. */
export class Courier {
  readonly #options: CourierOptions;

  constructor(options: CourierOptions) {
    this.#options = options;
  }

  /** An attempt that `signal` cuts short does not count. */
  async attempt(webhook: Webhook, signal: AbortSignal): Promise<void> {
    const { store, vault, settings, tracer, metrics } = this.#options;
    const seq = await store.outbox.next(webhook);
    const secret = await vault.read(webhook.taskId, webhookSecret(webhook.id));
    const task = await store.task(webhook.taskId);
    if (seq === undefined || secret === undefined || !task) return store.outbox.settle(webhook, seq);
    const config: TaskPushNotificationConfig = JSON.parse(secret);
    const unproven = settings.challenge && !webhook.proven;
    const attributes = {
      "a2a.task.id": task.id,
      "errand.push.destination": webhook.destination,
      "errand.attempt": webhook.attempts + 1,
    };
    const span = tracer?.start("webhook", { parent: contextIn(task), kind: "client", attributes });
    const notice = { task, seq, trace: span ? { ...span.context } : headersFor(task) };
    const start = Date.now();
    const attempt = unproven ? this.#challenge(config, signal) : this.#deliver(webhook, config, notice, signal);
    const failure = await attempt.catch((error: unknown): Failure => {
      if (signal.aborted || !(error instanceof ErrandError) || error.code === "UNAVAILABLE") throw error;
      return { error: error.message };
    });
    span?.end({ error: failure && "NOT_DELIVERED" });
    metrics?.pushAttempts.inc({ outcome: failure ? "failed" : "delivered" });
    const end = Date.now();
    const tries = [...(webhook.tries ?? []), { start, end, error: failure?.error }].slice(-TRIES_KEPT);
    if (failure) return this.#postpone(task, { ...webhook, tries }, failure);
    const fresh = { ...webhook, tries, attempts: 0, error: undefined, dueAt: end };
    if (unproven) return store.outbox.settle({ ...fresh, proven: true });
    return store.outbox.settle({ ...fresh, delivered: (webhook.delivered ?? 0) + 1 }, seq);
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
    const { store, guard, signer, settings, siteUrl } = this.#options;
    const payload = await payloadOf(store, task, webhook, seq);
    if (!payload) return undefined;
    const about = { iss: siteUrl(webhook.dialled), aud: config.url, taskId: webhook.taskId, configId: webhook.id, seq };
    const post = async (body: string): Promise<OutboundResponse> => {
      const jwt = await signer.sign(about, body);
      const headers = {
        ...trace,
        ...headersOf(config, jwt),
        [SIGNATURE_HEADER]: jwt,
        "content-type": payload.mediaType,
      };
      const reset = body.length > LONG_BODY;
      return guard.request(config.url, { body, headers, reset, timeout: settings.timeout, signal });
    };
    const { full, brief } = payload;
    if (full === undefined) return failureOf(await post(brief));
    const response = await post(full).catch((error: unknown) => {
      if (signal.aborted || full.length <= LONG_BODY || webhook.attempts < HANG_UPS_BEFORE_BRIEF) throw error;
    });
    // Or one large artifact would keep the task's end from ever being told.
    return failureOf(response && response.status !== 413 ? response : await post(brief));
  }

  async #postpone(task: TaskRecord, webhook: Webhook, { error, pause = 0, gone }: Failure): Promise<void> {
    const { store, settings, log } = this.#options;
    const attempts = webhook.attempts + 1;
    const { backoff, retries } = settings;
    const doubled = Math.min(backoff * 2 ** Math.min(attempts - 1, 30), Math.max(backoff, LONGEST_BACKOFF));
    // Up to a quarter shorter, so that webhooks which failed together do not retry together.
    const wait = Math.max(doubled * (1 - Math.random() / 4), Math.min(pause, LONGEST_RETRY_AFTER));
    const now = Date.now();
    const deadAt = gone || attempts > retries ? now : undefined;
    await store.outbox.settle({ ...webhook, attempts, error, dueAt: now + Math.round(wait), deadAt });
    const { id: configId, destination } = webhook;
    const fields = { ...idsOf(task), configId, destination, attempts, reason: error };
    if (deadAt) log.error(fields, "A webhook was given up; its notifications are kept as dead letters");
    else log[attempts === 1 ? "warn" : "debug"](fields, "A notification was not delivered, and will be tried again");
  }
}

/** A receiver that asks for Bearer and gives no credentials expects the server's own JWT there. */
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
