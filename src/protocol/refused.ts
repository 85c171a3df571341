/** Protocol errors that user code throws. They are validated at run time, as that code may not be type-checked. */
import { z } from "zod";
import type { Duration } from "./duration.ts";
import { A2AError, type A2AErrorCode, ERROR_MAPPING } from "./errors.ts";
import { must, text } from "./fields.ts";
import type { FieldViolation } from "./json.ts";
import * as option from "./options.ts";

export interface RefusedOptions extends ErrorOptions {
  /** The wait after which the same request may succeed. Default none, and 1 s for `UNAVAILABLE`. @example "30s" */
  retryAfter?: Duration;
  /** The invalid fields, for `INVALID_PARAMS`. @example [{ field: "orderId", description: "is required" }] */
  violations?: FieldViolation[];
  /** Sent to the caller as the metadata of the error's `ErrorInfo`. @example { plan: "free" } */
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
 * Throw it from `route` or `reply` to send the caller this error and store nothing. A plain `A2AError` does not do
 * that, because it may come from a call to another agent.
 *
 * @example
 * ```ts
 * throw new Refused("RATE_LIMITED", "Too many requests today.", { retryAfter: "1h" });
 * ```
 */
export class Refused extends A2AError {
  override name = "Refused";

  constructor(code: A2AErrorCode, message: string, options: RefusedOptions = {}) {
    const given = option.parse(argumentsSchema, { code, message, options }, "new Refused(code, message, options)");
    // Without `retryAfter`, a client must assume that a proxy sent the error and that the message may have arrived.
    const { retryAfter = code === "UNAVAILABLE" ? 1000 : undefined } = given.options;
    super(code, message, { ...given.options, retryAfter });
  }
}

/** Whether `error` is an `A2AError` that every binding can serialize. */
export function isSendable(error: unknown): error is A2AError {
  return error instanceof A2AError && errorSchema.safeParse(error).success;
}
