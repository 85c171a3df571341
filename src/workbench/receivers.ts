/** The built-in push receiver. It uses the library's receiver, and keeps each outcome for the app to show. */

import { z } from "zod";
import { readCard } from "../card/read.ts";
import type { Fetch } from "../client/options.ts";
import { MASK } from "../client/tap.ts";
import { struct } from "../protocol/fields.ts";
import { stateName } from "../protocol/states.ts";
import { statusOf } from "../protocol/stream-order.ts";
import type { StreamResponse } from "../protocol/types.ts";
import { parseEvent, taskIdOf } from "../push/receiver/body.ts";
import { createPushReceiver, type PushReceiver } from "../push/receiver/receiver.ts";
import { issuerOn } from "../push/receiver/settings.ts";
import { newSecret } from "./access.ts";
import { LIMITS, type Notification, type ReceiverAddress } from "./api.ts";

export const receiverRequest = z.object({
  /** The agent's card, which says who signs. */
  card: struct,
  /** Where the agent reaches the workbench, if through a tunnel. */
  publicUrl: z.url({ protocol: /^https?$/, error: "must start with http:// or https://" }).optional(),
});

interface Hook extends ReceiverAddress {
  id: string;
  receiver: PushReceiver;
  signed: boolean;
}

export class Receivers {
  /** One for each issuer and address. */
  readonly #hooks = new Map<string, Hook>();
  readonly #fetch: Fetch;
  #notifications: Notification[] = [];
  #count = 0;

  constructor(fetch: Fetch) {
    this.#fetch = fetch;
  }

  open({ card, publicUrl }: z.output<typeof receiverRequest>, ownUrl: string): ReceiverAddress {
    const issuer = issuerOn(readCard(card));
    const base = (publicUrl ?? ownUrl).replace(/\/+$/, "");
    const key = JSON.stringify([issuer, base]);
    const hook = this.#hooks.get(key) ?? this.#newHook(issuer, base);
    this.#hooks.set(key, hook);
    return { url: hook.url, token: hook.token };
  }

  since(number: number): Notification[] {
    return this.#notifications.filter((notification) => notification.number > number);
  }

  /** `undefined` if no receiver has this id. The body's size has already been checked. */
  async receive(id: string, request: Request): Promise<Response | undefined> {
    const hook = [...this.#hooks.values()].find((one) => one.id === id);
    if (!hook || request.method !== "POST") return hook?.receiver.fetch(request);
    const body = await request.arrayBuffer();
    const response = await hook.receiver.fetch(
      new Request(hook.url, { method: "POST", headers: request.headers, body }),
    );
    const { outcome, message } = (await response.clone().json()) as { outcome: string; message?: string };
    const notification: Notification = {
      number: ++this.#count,
      at: Date.now(),
      verdict: outcome !== "handled" ? "refused" : hook.signed ? "signed" : "token",
      reason: message && `${outcome}: ${message}`,
      gist: outcome === "handled" ? summaryOf(parseEvent(new Uint8Array(body))) : "",
      body: new TextDecoder().decode(body.slice(0, LIMITS.notificationBytes)).replaceAll(hook.token, MASK),
    };
    this.#notifications = [...this.#notifications, notification].slice(-LIMITS.notifications);
    return response;
  }

  #newHook(issuer: string | undefined, base: string): Hook {
    const [id, token] = [newSecret(), newSecret()];
    const url = `${base}/hooks/${id}`;
    const trust = { issuer, token, allowUnsigned: true, fetch: this.#fetch };
    const receiver = createPushReceiver({ ...trust, url, isExpected: () => true, log: "silent" });
    return { id, url, token, receiver, signed: issuer !== undefined };
  }
}

function summaryOf(event: StreamResponse): string {
  const status = statusOf(event);
  const kind = status ? stateName(status.state) : event.message ? "message" : "artifact";
  return `${kind} · task ${taskIdOf(event)?.slice(0, 100) ?? "unnamed"}`;
}
