import type { z } from "zod";
import type { Duration } from "../protocol/duration.ts";
import * as option from "../protocol/options.ts";

export const ratePeriod = option.duration.refine(
  (ms) => ms >= 1000 && ms <= 86_400_000,
  "must be from a second to a day",
);

/** Each quota is for one caller, and is off unless it is set. */
export interface QuotaOptions {
  /** How many requests in each `per`. */
  requests?: number;
  /** Default 1 minute. */
  per?: Duration;
  /** How many streams may be open at once. */
  streams?: number;
  /** How many tasks may be unfinished at once, with each agent. */
  tasks?: number;
  /** How many bytes of stored files there may be, including those of the agents that work for the caller. */
  fileBytes?: number;
}

export const quotasSchema = option.object({
  requests: option.count(1).optional(),
  per: ratePeriod.default(60_000),
  streams: option.count(1).optional(),
  tasks: option.count(1).optional(),
  fileBytes: option.count(1).optional(),
});

export type QuotaSettings = z.output<typeof quotasSchema>;
