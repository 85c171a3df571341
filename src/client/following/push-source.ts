/** What following needs of a push receiver, which the client cannot import. */
import { z } from "zod";
import type { AgentCard } from "../../protocol/card-types.ts";
import { must } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import type { StreamResponse, TaskPushNotificationConfig } from "../../protocol/types.ts";

/** A symbol, so that it is no part of the receiver's public face. */
export const WATCH: unique symbol = Symbol("watch");

/** Where a task's push notifications arrive: a receiver from `createPushReceiver`. */
export interface PushSource {
  readonly url: string;
  /** Throws if the receiver would not take this agent's notifications. */
  [WATCH](card: AgentCard, listener: (event: StreamResponse) => void): PushWatch;
}

/** Until it is told its task, or closed, the receiver holds the notifications of tasks that it does not know. */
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
