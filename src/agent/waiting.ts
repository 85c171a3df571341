/** The options for waiting: for an event, for a person who is sent a link, and for a shared limit. */

import type { Duration } from "../protocol/duration.ts";

export interface EventUrlOptions {
  /** The request headers to keep with each event, for `verify`. Default none. @example ["stripe-signature"] */
  headers?: readonly string[];
}

export interface WaitForOptions {
  /** Default 30 days. @example "3d" */
  timeout?: Duration;
  /**
   * Checks an event's signature. One that gets anything but `true` is refused, and the task goes on waiting.
   * @example ({ body, headers }) => isSigned(body, headers["x-signature"])
   */
  verify?(event: ReceivedEvent): boolean | Promise<boolean>;
  /**
   * Stops waiting, as you should when it has lost a race. The call then throws, with the code `WITHDRAWN`.
   * @example controller.signal
   */
  signal?: AbortSignal;
}

export interface ReceivedEvent {
  /** The bytes that were posted. */
  body: Buffer;
  /** Those that `eventUrl` was told to keep, by their names in lower case. */
  headers: Record<string, string | undefined>;
  receivedAt: Date;
}

/** What `notify` is given. */
export interface Notice {
  /** A page on which anyone who has this address can answer the question. */
  url: string;
  /** The question's text. */
  question: string;
  deadline: Date;
  /** At an escalation: its queue and its message, if it has them. */
  queue?: string;
  reminder?: string;
  /** The same for every attempt to send this notice. */
  idempotencyKey: string;
  signal: AbortSignal;
}

/** The limits that a step shares with every step of the same `key`, in all tasks and replicas. */
export interface StepLimits {
  /** At most `max` attempts run at once. @example { key: "openai", max: 10 } */
  concurrency?: { key: string; max: number };
  /** At most `max` attempts begin in any period of `per`. @example { key: "openai", max: 500, per: "1m" } */
  rate?: { key: string; max: number; per: Duration };
}
