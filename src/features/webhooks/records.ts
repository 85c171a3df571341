/** What is stored for a push config. */

import type { Version } from "../../protocol/methods.ts";
import { keyOf } from "../../store/keys.ts";

/** What is pushed: state changes and finished artifacts, or every event. */
export type PushEvents = "signal" | "all";

/** One caller's webhooks on one origin wait in one queue. */
export interface Queue {
  /** The origin of the URL. */
  destination: string;
  /** The task's caller, as `callerKey` gives it. */
  caller: string;
}

export function queueKey({ destination, caller }: Queue): string {
  return keyOf([destination, caller]);
}

/** A push config's delivery state. The config itself is stored as a secret. */
export interface Webhook extends Queue {
  taskId: string;
  id: string;
  /** The task's version when it was last registered. */
  revision: number;
  /** The A2A version of the request that registered it, which decides the payload's format. */
  version: Version;
  /** The origin at which that request reached the server, if the server does not know its own address. */
  requestOrigin?: string;
  /** The receiver has passed the challenge. */
  proven?: true;
  /** When the next notification may be sent, if there is one. */
  dueAt: number;
  /** Failed attempts in a row, and the last one's reason. */
  attempts: number;
  error?: string;
  /** When delivery was given up. The notifications are kept for a manual retry. */
  deadAt?: number;
  delivered?: number;
  /** The latest attempts, the earliest first. */
  tries?: { start: number; end: number; error?: string }[];
}

export function webhookSecret(id: string): string {
  return `webhook:${id}`;
}

export type WebhookRef = Pick<Webhook, "taskId" | "id">;

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    webhooks?: readonly { id: string; events: PushEvents; destination: string }[];
  }
}
