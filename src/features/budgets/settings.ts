import { z } from "zod";
import type { Cost } from "../../protocol/delegation.ts";
import { costSchema } from "../../protocol/delegation.ts";
import type { Duration } from "../../protocol/duration.ts";
import { must, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";

/** What all the tasks of one tenant may cost together. @example { budget: { USD: 100 }, per: "1d" } */
export interface Allowance {
  budget: Cost;
  /** A task's whole cost counts for this long after it last rose. */
  per: Duration;
}

const allowanceSchema = option.object({ budget: costSchema, per: option.duration });
export const allowancesSchema = z.record(
  text,
  allowanceSchema,
  must("an object of tenants, each with a budget and a per"),
);

export type AllowanceSettings = z.output<typeof allowancesSchema>;
