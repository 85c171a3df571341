/** A call of `task.delegate` or `task.forward`, with its arguments checked. */

import { z } from "zod";
import type { DelegateOptions } from "../../agent/delegation.ts";
import { costSchema } from "../../protocol/delegation.ts";
import { flag, must, struct } from "../../protocol/fields.ts";
import type { JsonObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Part } from "../../protocol/types.ts";
import { isAddress } from "./peers.ts";
import type { carriedOver } from "./stand-in.ts";

const hasNoSecret = (target: string): boolean => {
  const url = URL.canParse(target) ? new URL(target) : undefined;
  return url !== undefined && !url.username && !url.password;
};

export const callSchema = option.object({
  agent: z
    .preprocess((given) => (given instanceof URL ? given.href : given), option.name)
    .refine(
      (target) => !isAddress(target) || hasNoSecret(target),
      "must be a URL with no credentials in it, which belong in the registry",
    ),
  options: option
    .object({
      skill: option.name.optional(),
      contextId: option.name.optional(),
      metadata: struct.optional(),
      acceptedOutputModes: z.array(option.name, must("an array of media types")).optional(),
      timeout: option.duration.default(7 * 86_400_000),
      patience: option.duration.default(60_000),
      resend: flag.default(false),
      budget: costSchema.optional(),
      schema: z.unknown().optional(),
      relay: z
        .union([flag, z.enum(["progress", "artifacts"])], must('true, false, "progress" or "artifacts"'))
        .default(false),
      onInput: (option.callback as z.ZodType<NonNullable<DelegateOptions["onInput"]>>).optional(),
      signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
    })
    .prefault({}),
});
type Options = z.output<typeof callSchema>["options"];

/** One delegation, as the code has asked for it. */
export interface DelegationCall {
  name: string;
  target: string;
  parts: Part[];
  metadata: JsonObject | undefined;
  options: Omit<Options, "metadata">;
  /** For a stand-in: reads the other fields of the caller's request, which are also sent to the child. */
  carried?: () => ReturnType<typeof carriedOver>;
  /** The key of its first operation, once that is known. */
  key: string;
}
