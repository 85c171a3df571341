/**
 * The part of a push receiver that the client uses. It is declared here because the client may not import the receiver.
 */
import { z } from "zod";
import type { AgentCard } from "../../protocol/card-types.ts";
import { must } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import type { StreamResponse, TaskPushNotificationConfig } from "../../protocol/types.ts";

/** A symbol, so that the method is not part of the receiver's public API. */
export const WATCH: unique symbol = Symbol("watch");

/** Where a task's push notifications arrive: a receiver from `createPushReceiver`. */
export interface PushSource {
  readonly url: string;
  /** Internal. Starts listening for an agent's notifications. Throws if the receiver would refuse them. */
  [WATCH](card: AgentCard, listener: (event: StreamResponse) => void): PushWatch;
}

/** Until `expect` or `close` is called, the receiver delays notifications for tasks that it does not know. */
export interface PushWatch {
  readonly config: TaskPushNotificationConfig;
  readonly pollInterval: number;
  expect(taskId: string): void;
  /** The task stays expected, since its last notifications may still be on their way. */
  close(): void;
}

export const pushSource: z.ZodType<PushSource> = z.custom<PushSource>(
  (value) => isObject(value) && WATCH in value,
  must("a receiver from createPushReceiver"),
);
