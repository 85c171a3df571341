/** Field schemas that follow ProtoJSON's parsing rules. The 1.0 and 0.3 schemas are built from them. */
import { z } from "zod";
import { describeViolations } from "./errors.ts";
import { type FieldViolation, fieldPath, isObject, type Json, type JsonObject } from "./json.ts";

const MAX_VIOLATIONS = 10;

/** A Zod error option that says "is required" for a missing field and "must be …" for a wrong one. */
export function must(be: string): { error: (issue: { input?: unknown }) => string } {
  return { error: ({ input }) => (input === undefined ? "is required" : `must be ${be}`) };
}

/**
 * A protobuf message. Each field is read by its camelCase or its snake_case name, and unknown ones are dropped. `null`
 * means absent, as does `""` in a string field. `exact` lists the fields in which `null` or `""` is a real value.
 */
export function message<Shape extends z.ZodRawShape>(
  shape: Shape,
  exact: Partial<Record<keyof Shape, null | "">> = {},
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const names = Object.entries(shape).map(([camel, schema]) => {
    const isString = (schema instanceof z.ZodOptional ? schema.unwrap() : schema) instanceof z.ZodString;
    const absent: unknown[] = isString ? [undefined, null, ""] : [undefined, null];
    return {
      camel,
      snake: camel.replace(/[A-Z]/g, "_$&").toLowerCase(),
      absent: absent.filter((value) => value === undefined || value !== exact[camel]),
    };
  });
  const pick = (input: unknown): unknown => {
    if (!isObject(input)) return input;
    const fields: Record<string, unknown> = {};
    for (const { camel, snake, absent } of names) {
      const value = input[camel] === undefined ? input[snake] : input[camel];
      if (!absent.includes(value)) fields[camel] = value;
    }
    return fields;
  };
  return z.preprocess(pick, z.object(shape, must("an object")));
}

export const text: z.ZodString = z.string(must("a string"));

/** Identifiers are indexed and repeated in every event, so they have their own length limit. */
export const identifier: z.ZodString = text.max(1024, "must be at most 1024 characters long");

export const flag: z.ZodBoolean = z.boolean(must("true or false"));

/** One issue for the whole list, however many of its items are wrong. */
export const strings: z.ZodType<string[]> = z.custom<string[]>(
  (value) => Array.isArray(value) && value.every((item) => typeof item === "string"),
  must("an array of strings"),
);

/** Accepts any value unchanged. The code that parsed the JSON has already checked its depth. */
export const json: z.ZodType<Json> = z.custom<Json>();
export const struct: z.ZodType<JsonObject> = z.custom<JsonObject>(isObject, must("an object"));

/** An int32, which ProtoJSON writes as a number or as a string of digits. */
export function integer(min: number): z.ZodType<number> {
  const rule = must(`a whole number from ${min} to 2147483647`);
  return z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    z.custom<number>((value) => Number.isInteger(value) && Number(value) >= min && Number(value) < 2 ** 31, rule),
  );
}

/** An enum by name or by number. `names` start at number 1; the zero value, `unspecified`, reads as absent. */
export function enumeration<const Name extends string>(
  names: readonly [Name, ...Name[]],
  unspecified: string,
): z.ZodType<Name | undefined> {
  const read = (value: unknown): unknown => {
    if (value === 0 || value === unspecified) return undefined;
    return typeof value === "number" ? (names[value - 1] ?? value) : value;
  };
  return z.preprocess(read, z.enum(names, must(`one of ${names.join(", ")}`)).optional());
}

export const timestamp: z.ZodType<string> = z.iso.datetime({
  offset: true,
  ...must("a time in ISO 8601, such as 2026-01-31T09:30:00Z"),
});

/** Bytes in either base64 alphabet, padded or not. The result is the standard padded form. */
export const base64: z.ZodType<string> = z
  .string(must("a string in base64"))
  .refine((value) => {
    const digits = value.replace(/={1,2}$/, "");
    const padded = digits.length < value.length;
    return !/[^\w+/-]/.test(digits) && digits.length % 4 !== 1 && (!padded || value.length % 4 === 0);
  }, "must be valid base64")
  .transform((value) =>
    value
      .replaceAll("-", "+")
      .replaceAll("_", "/")
      .padEnd(Math.ceil(value.length / 4) * 4, "="),
  );

export const absoluteUrl: z.ZodString = text.refine((value) => URL.canParse(value), "must be an absolute URL");

export function violationsOf(error: z.ZodError): FieldViolation[] {
  return error.issues
    .slice(0, MAX_VIOLATIONS)
    .map((issue) => ({ field: fieldPath(issue.path), description: issue.message }));
}

/** Joins the validation issues into one clause. The root value is called "it". */
export function describeIssues(error: z.ZodError): string {
  return describeViolations(violationsOf(error).map((found) => ({ ...found, field: found.field || "it" })));
}
