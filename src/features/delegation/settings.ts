import { z } from "zod";
import type { ConnectOptions } from "../../client/options.ts";
import { parseSettings } from "../../client/settings.ts";
import type { Duration } from "../../protocol/duration.ts";
import { must, text } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";

type Entry = Omit<ConnectOptions, "registry" | "signal"> & { card: string };

/**
 * The agents that `task.delegate` knows by name, with their credentials: a registry's file or URL, or its entries.
 * @example { logistics: "https://logistics.example.com" }
 */
export type Registry = string | Readonly<Record<string, string | Entry>>;

export interface DelegationOptions {
  /** The stream of a child that has sent nothing for this long is closed, and the child is polled. Default 10 s. */
  quietAfter?: Duration;
  /** The maximum time between polls of a quiet child, or ten times this if the child pushes. Default 30 s. */
  pollInterval?: Duration;
}

export const delegationSchema = option.object({
  quietAfter: option.interval.default(10_000),
  pollInterval: option.interval.default(30_000),
});

export type DelegationSettings = z.output<typeof delegationSchema>;

export const registrySchema = z
  .custom<Registry>(
    (given) => typeof given === "string" || isObject(given),
    must("a file's path, or an object of names and agents"),
  )
  .superRefine((registry, context) => {
    for (const [name, entry] of typeof registry === "string" ? [] : Object.entries(registry)) {
      const { card, ...options } = isObject(entry) ? (entry as Entry) : { card: entry };
      try {
        option.parse(text, card, "Its card");
        parseSettings(options);
      } catch (error) {
        context.addIssue({
          code: "custom",
          path: [name],
          message: `is not an agent: ${(error as Error).message.replace(/\.$/, "")}`,
        });
      }
    }
  });
