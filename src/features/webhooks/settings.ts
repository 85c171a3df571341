import { z } from "zod";
import type { Duration } from "../../protocol/duration.ts";
import { flag, must } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";
import type { PushEvents } from "./records.ts";

export interface PushOptions {
  /** "signal", the default, is state changes and finished artifacts. "all" is every event of the stream. */
  events?: PushEvents;
  /** A receiver must answer a challenge before it gets its first notification. */
  challenge?: boolean;
  /** For each attempt. Default 10 s. */
  timeout?: Duration;
  /** Attempts after the first, before the config's notifications are dead letters. Default 100, which is about a day. */
  retries?: number;
  /** The wait before the first retry; it doubles with each one, up to 15 minutes. Default 1 s. */
  backoff?: Duration;
  /** The maximum requests to one origin that are open at once, and that begin in one second. Default 16 and 200. */
  concurrency?: number;
  perSecond?: number;
}

export const pushSchema = option.object({
  events: z.enum(["signal", "all"], must('"signal" or "all"')).default("signal"),
  challenge: flag.default(false),
  timeout: option.wait.default(10_000),
  retries: option.count(0).default(100),
  backoff: option.wait.default(1000),
  concurrency: option.count(1).default(16),
  perSecond: option.count(1).default(200),
});

export type PushSettings = z.output<typeof pushSchema>;
