/** Errors of the protocol that user code makes, and that no type checker may have seen. */
import { z } from "zod";
import type { Duration } from "./duration.ts";
import { A2AError, type A2AErrorCode, ERROR_MAPPING } from "./errors.ts";
import { must, text } from "./fields.ts";
import type { FieldViolation } from "./json.ts";
import * as option from "./options.ts";

export interface RefusedOptions extends ErrorOptions {
  /** After which the same request may succeed. Default none, and 1 s for `UNAVAILABLE`. */
  retryAfter?: Duration;
  /** The fields at fault, for `INVALID_PARAMS`. */
  violations?: FieldViolation[];
  metadata?: Record<string, string>;
}

const codes = Object.keys(ERROR_MAPPING) as A2AErrorCode[];
const head = { code: z.enum(codes, must(`one of ${codes.join(", ")}`)), message: text };
const details = {
  violations: z.array(z.object({ field: text, description: text }), must("an array")).optional(),
  metadata: z.record(text, text, must("an object of strings")).optional(),
};
const argumentsSchema = z.object({
  ...head,
  options: option.object({ ...details, retryAfter: option.duration.optional(), cause: z.unknown().optional() }),
});
const errorSchema = z.object({ ...head, ...details, retryAfter: z.number().optional() });

/**
 * Throw it from `route` or `reply` to give the caller this error, and store nothing. A plain `A2AError` cannot mean
 * that, as it may be another agent's answer to this one.
 */
export class Refused extends A2AError {
  override name = "Refused";

  constructor(code: A2AErrorCode, message: string, options: RefusedOptions = {}) {
    const given = option.parse(argumentsSchema, { code, message, options }, "new Refused(code, message, options)");
    // With no time to return, a client must take it for a proxy's error, behind which the message may have arrived.
    const { retryAfter = code === "UNAVAILABLE" ? 1000 : undefined } = given.options;
    super(code, message, { ...given.options, retryAfter });
  }
}

/** Whether every binding can write it. */
export function isSendable(error: unknown): error is A2AError {
  return error instanceof A2AError && errorSchema.safeParse(error).success;
}
