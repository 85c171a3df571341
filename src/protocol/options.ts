/** Schemas for the options that users write in code or in a file. Unlike on the wire, an unknown key is an error. */
import { z } from "zod";
import { DURATION_HINT, readDuration } from "./duration.ts";
import { invalidOptions } from "./errors.ts";
import { describeIssues, must, text } from "./fields.ts";
import { compact, quote } from "./json.ts";
import { DEFAULT_LIMITS, type Limits } from "./limits.ts";

export const name: z.ZodString = text.regex(/\S/, "must not be empty");

export const callback: z.ZodType<unknown> = z.custom((value) => typeof value === "function", must("a function"));

/** Parses a duration to milliseconds. */
export const duration: z.ZodType<number> = z.preprocess(readDuration, z.number(DURATION_HINT));

export const wait: z.ZodType<number> = duration.refine((ms) => ms > 0, "must be longer than 0");

export function count(min: number): z.ZodNumber {
  const rule = must(`a whole number of at least ${min}`);
  return z.int(rule).min(min, rule);
}

export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error(issue) {
      const known = Object.keys(shape).join(", ");
      return issue.code === "unrecognized_keys"
        ? `has no option ${issue.keys.map(quote).join(" or ")} (there are: ${known})`
        : `must be an object (its options are: ${known})`;
    },
  });
}

/** Parses limits, and fills in the default for each missing one. */
export const limits: z.ZodType<Limits> = object(
  Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((limit) => [limit, count(1).optional()])),
).transform((given) => ({ ...DEFAULT_LIMITS, ...compact(given) }));

/** Parses options, or throws `INVALID_OPTIONS`. `what` names their owner, and starts the error message. */
export function parse<Options>(schema: z.ZodType<Options>, given: unknown, what: string): Options {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  throw invalidOptions(`${what} is not valid: ${describeIssues(result.error)}.`);
}

/** An OAuth scope (RFC 6749 §3.3). */
export const scope = name.regex(
  /^[!#-[\]-~]+$/,
  "must be one scope: printable ASCII with no space, quote or backslash",
);
export const scopes = z.array(scope, must("an array of scopes"));

export const interval = duration.refine((ms) => ms >= 10 && ms <= 86_400_000, "must be from 10 ms to a day");

export const AGENT_ID = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*$/u;

export const UNEXPANDED = "has not been expanded: it names a variable or a command. Give the secret itself";

/**
 * Whether a secret is an unexpanded shell expression, such as `${NAME}` or `$(cat file)`. If that text were accepted as
 * the secret, anyone who can read the file would know it.
 */
export function isUnexpanded(secret: string): boolean {
  return /^\$([A-Z_][A-Z\d_]*|\{.*\}|\(.*\))$/s.test(secret);
}

/** For a key that encrypts a store's secrets. */
export const MIN_KEY_LENGTH = 32;

/** Returns the rule that a token or a key breaks, if any. The result never contains the secret. */
export function secretFault(secret: unknown): string | undefined {
  if (typeof secret !== "string") return "must be a string";
  if (isUnexpanded(secret)) return UNEXPANDED;
  if (secret.length < 32) return "must be at least 32 characters long; `openssl rand -hex 32` makes one";
  return /^[!-~]*$/.test(secret) ? undefined : "must be ASCII with no spaces, as it travels in a header";
}

const limit = { key: name, max: count(1) };
export const stepLimits = { concurrency: object(limit).optional(), rate: object({ ...limit, per: wait }).optional() };
