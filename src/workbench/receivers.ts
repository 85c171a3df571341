/** The built-in push receiver. It uses the library's receiver, and keeps each outcome for the app to show. */

import { createHash } from "node:crypto";
import { z } from "zod";
import { readCard } from "../card/read.ts";
import type { Fetch } from "../client/options.ts";
import { MASK } from "../client/tap.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { struct } from "../protocol/fields.ts";
import { TOKEN_HEADERS } from "../protocol/push.ts";
import { stateName } from "../protocol/states.ts";
import { statusOf } from "../protocol/stream-order.ts";
import type { StreamResponse } from "../protocol/types.ts";
import { parseEvent, taskIdOf } from "../push/receiver/body.ts";
import { createPushReceiver, type PushReceiver } from "../push/receiver/receiver.ts";
import { issuerOn } from "../push/receiver/settings.ts";
import { newSecret } from "./access.ts";
import { LIMITS, type Notification, type ReceiverAddress } from "./api.ts";
import type { WorkspaceStore } from "./workspace/workspace-store.ts";

export const receiverRequest = z.object({
  /** The agent's card, which says who signs. */
  card: struct.optional(),
  /** Instead of the card: the URL of an earlier receiver for the same agent. */
  replaces: z.string().optional(),
  /** Where the agent reaches the workbench, if through a tunnel. */
  publicUrl: z.url({ protocol: /^https?$/, error: "must start with http:// or https://" }).optional(),
});

/** A receiver as the workspace keeps it, so that it outlives the process. Only its token's hash is there. */
interface Hook {
  url: string;
  issuer?: string;
  tokenHash: string;
}

const hashOf = (token: string): string => createHash("sha256").update(token).digest("base64url");

export class Receivers {
  /** The addresses that this process gave out: one for each issuer and base URL. */
  readonly #addresses = new Map<string, ReceiverAddress>();
  /** By id, once the token is known. */
  readonly #active = new Map<string, { hook: Hook; token: string; receiver: PushReceiver }>();
  readonly #fetch: Fetch;
  readonly #workspace: WorkspaceStore;
  #notifications: Notification[] = [];
  /** Starts from the clock, so that a page that outlives the process misses none of the next one's. */
  #count = Date.now();

  constructor(fetch: Fetch, workspace: WorkspaceStore) {
    this.#fetch = fetch;
    this.#workspace = workspace;
  }

  open({ card, replaces = "", publicUrl }: z.output<typeof receiverRequest>, ownUrl: string): ReceiverAddress {
    const source = card ? { issuer: issuerOn(readCard(card)) } : this.#hook(replaces.replace(/^.*\//, ""));
    if (!source) throw invalidOptions("Fetch the Agent Card first: it says who signs the notifications.");
    const base = (publicUrl ?? ownUrl).replace(/\/+$/, "");
    const key = JSON.stringify([source.issuer, base]);
    const address = this.#addresses.get(key) ?? this.#newAddress(source.issuer, base);
    this.#addresses.set(key, address);
    return address;
  }

  since(number: number): Notification[] {
    return this.#notifications.filter((notification) => notification.number > number);
  }

  /** `undefined` if no receiver has this id. The body's size has already been checked. */
  async receive(id: string, request: Request): Promise<Response | undefined> {
    const hook = this.#hook(id);
    if (!hook) return undefined;
    const given = tokensIn(request).find((one) => hashOf(one) === hook.tokenHash);
    if (given && !this.#active.has(id)) this.#active.set(id, this.#activate(hook, given));
    // Until the right token has been seen again, a receiver with a random one gives the usual refusals.
    const { receiver, token } = this.#active.get(id) ?? this.#activate(hook, newSecret());
    if (request.method !== "POST") return receiver.fetch(request);
    const body = await request.arrayBuffer();
    const response = await receiver.fetch(new Request(hook.url, { method: "POST", headers: request.headers, body }));
    const { outcome, message } = (await response.clone().json()) as { outcome: string; message?: string };
    const notification: Notification = {
      number: ++this.#count,
      at: Date.now(),
      verdict: outcome !== "handled" ? "refused" : hook.issuer !== undefined ? "signed" : "token",
      reason: message && `${outcome}: ${message}`,
      summary: outcome === "handled" ? summaryOf(parseEvent(new Uint8Array(body))) : "",
      body: new TextDecoder().decode(body.slice(0, LIMITS.notificationBytes)).replaceAll(token, MASK),
    };
    this.#notifications = [...this.#notifications, notification].slice(-LIMITS.notifications);
    return response;
  }

  #hook(id: string): Hook | undefined {
    return this.#active.get(id)?.hook ?? JSON.parse(this.#workspace.get(`process/hook ${id}`) ?? "null") ?? undefined;
  }

  #newAddress(issuer: string | undefined, base: string): ReceiverAddress {
    const [id, token] = [newSecret(), newSecret()];
    const hook = { url: `${base}/hooks/${id}`, issuer, tokenHash: hashOf(token) };
    this.#active.set(id, this.#activate(hook, token));
    this.#workspace.set(`process/hook ${id}`, JSON.stringify(hook));
    return { url: hook.url, token };
  }

  #activate(hook: Hook, token: string): { hook: Hook; token: string; receiver: PushReceiver } {
    const trust = { url: hook.url, issuer: hook.issuer, token, allowUnsigned: true, fetch: this.#fetch };
    return { hook, token, receiver: createPushReceiver({ ...trust, isExpected: () => true, log: "silent" }) };
  }
}

function tokensIn({ headers }: Request): string[] {
  return [...TOKEN_HEADERS, "authorization"].flatMap((name) => headers.get(name)?.replace(/^Bearer /i, "") ?? []);
}

function summaryOf(event: StreamResponse): string {
  const status = statusOf(event);
  const kind = status ? stateName(status.state) : event.message ? "message" : "artifact";
  return `${kind} · task ${taskIdOf(event)?.slice(0, 100) ?? "unnamed"}`;
}
