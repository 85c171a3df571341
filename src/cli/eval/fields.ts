/** The small schemas that the cases' file is made of. */
import { z } from "zod";
import { DURATION_HINT, readDuration } from "../../protocol/duration.ts";
import { isObject } from "../../protocol/json.ts";

/** YAML reads `1.50` as a number and `true` as a flag. Turning those back into text would change them. */
export const words: z.ZodString = z
  .string({ error: ({ input }) => (input == null ? "is required" : "must be text: put it in quotes") })
  .regex(/\S/, "must not be empty");

export const pattern: z.ZodType<RegExp> = words.transform((source, context) => {
  const [, flags = "", rest = source] = /^\(\?([ims]+)\)(.*)$/s.exec(source) ?? [];
  try {
    return new RegExp(rest, flags);
  } catch (error) {
    context.addIssue(`is not a regular expression (${(error as Error).message})`);
    return z.NEVER;
  }
});

/** It needs a unit, because a bare number could mean seconds or milliseconds. */
export const duration: z.ZodType<number> = z.unknown().transform((given, context) => {
  const ms = typeof given === "string" && /[a-z]/i.test(given) ? readDuration(given) : undefined;
  if (!ms) context.addIssue(DURATION_HINT.replace("milliseconds or text", "a time above 0 with its unit,"));
  return ms ?? z.NEVER;
});

/** Picks the schema by the value. A union would report a mistake in the value as "matches none". */
export function pick<Value>(choose: (given: unknown) => z.ZodType<Value>): z.ZodType<Value> {
  return z.unknown().transform((given, context) => {
    const { data, error } = choose(given).safeParse(given);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return error ? z.NEVER : data;
  });
}

export function oneOrMany<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const [many, one] = [z.array(item).min(1, "must not be empty"), item.transform((only) => [only])];
  return pick<Item[]>((given) => (Array.isArray(given) ? many : one));
}

/** An object that must have a key. Any other value is short for `{ [key]: value }`, and must fit `short`. */
export function withShorthand<Value extends object>(
  full: z.ZodType<Value>,
  key: string,
  short: z.ZodType,
): z.ZodType<Value> {
  const expanded = short.transform((value) => ({ [key]: value }) as Value);
  return pick((given) => (isObject(given) ? nonEmptyObject(full) : expanded));
}

export function nonEmptyObject<Value extends object>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return schema.refine((value) => Object.keys(value).length > 0, {
    error: "is empty, so it checks nothing",
    when: ({ issues }) => issues.length === 0,
  });
}
