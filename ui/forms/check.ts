/** Describes a field's bounds, and finds what is wrong with an answer. The agent validates it again. */
import type { Schema } from "@cfworker/json-schema";
import { fieldPath } from "../../src/protocol/json.ts";
import type { Part } from "../../src/protocol/types.ts";
import { count } from "../components/format.ts";
import { allFields, type Field } from "./field.ts";
import type { SchemaReader } from "./schema.ts";

/** What is wrong, by the key of the field. */
export type Errors = ReadonlyMap<string, string>;

/** Each completes the sentence "Must …". */
const BOUNDS: Record<string, (limit: never) => string> = {
  minimum: (limit: number) => `be at least ${limit}`,
  exclusiveMinimum: (limit: number) => `be more than ${limit}`,
  maximum: (limit: number) => `be at most ${limit}`,
  exclusiveMaximum: (limit: number) => `be less than ${limit}`,
  multipleOf: (step: number) => `be a multiple of ${step}`,
  minLength: (limit: number) => `have at least ${count(limit, "character")}`,
  maxLength: (limit: number) => `have at most ${count(limit, "character")}`,
  format: (name: string) => `have the format ${name}`,
  pattern: (pattern: string) => (pattern === "\\S" ? "not be blank" : `match ${pattern}`),
  minItems: (limit: number) => `have at least ${count(limit, "item")}`,
  maxItems: (limit: number) => `have at most ${count(limit, "item")}`,
  uniqueItems: () => "have no item twice",
  minProperties: (limit: number) => `have at least ${count(limit, "entry", "entries")}`,
  maxProperties: (limit: number) => `have at most ${count(limit, "entry", "entries")}`,
};

function boundsOf(schema: Schema): string[] {
  return Object.keys(BOUNDS).filter(
    (keyword) => ["number", "string"].includes(typeof schema[keyword]) || schema[keyword] === true,
  );
}

function sentence(schema: Schema, keywords: string[]): string {
  const phrases = keywords.map((keyword) => BOUNDS[keyword]?.(schema[keyword] as never));
  return phrases.length === 0
    ? ""
    : `Must ${phrases.join(" and ").replaceAll(/(?<= and )(be|have) (?=at most|less)/g, "")}.`;
}

export function hintOf({ schema, nullable, required, kind }: Field): string {
  // Zod gives each integer the safe range, and each format a long pattern.
  const isNoise = (keyword: string): boolean =>
    Math.abs(schema[keyword]) === Number.MAX_SAFE_INTEGER ||
    (keyword === "pattern" && schema.format !== undefined) ||
    (keyword === "format" && kind === "password");
  return [
    typeof schema.description === "string" ? schema.description : "",
    kind === "union"
      ? ""
      : sentence(
          schema,
          boundsOf(schema).filter((keyword) => !isNoise(keyword)),
        ),
    nullable && required ? "Left empty, it is null." : "",
  ]
    .filter(Boolean)
    .map((text, at, all) => (at < all.length - 1 && !/[.!?:…。]\s*$/.test(text) ? `${text}.` : text))
    .join(" ");
}

function errorOf(reader: SchemaReader, field: Field): string | undefined {
  const { json, schema, kind, problem, required, children } = field;
  if (problem) return problem;
  if (json === undefined) return required && children.length === 0 ? "Required." : undefined;
  if (json === "null" || kind === "union") return undefined;
  const value: unknown = JSON.parse(json);
  if (schema.type === "integer" && !Number.isInteger(value)) return "Must be a whole number.";
  const names = children.map(({ path }) => path.at(-1));
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) return `Has the name "${repeated}" twice.`;
  const broken = boundsOf(schema).find((keyword) => reader.errorsOf(value, { [keyword]: schema[keyword] }).length > 0);
  return broken && sentence(schema, [broken]);
}

/** The fields whose values go into the answer, or should. */
function fieldsInUse(field: Field): Field[] {
  const isLeftOut = field.kind === "group" && (field.json === undefined || field.json === "null");
  return [field, ...(isLeftOut ? [] : field.children.flatMap(fieldsInUse))];
}

export function errorsIn(reader: SchemaReader, root: Field): Errors {
  const fields = fieldsInUse(root);
  const errors = new Map<string, string>();
  for (const field of fields) {
    const error = errorOf(reader, field);
    if (error) errors.set(field.key, error);
  }
  if (errors.size > 0 || root.json === undefined) return errors;
  // What no single field can tell, such as `not`, `contains` or a rule for the names of properties.
  const last = reader.errorsOf(JSON.parse(root.json)).at(-1);
  if (!last) return errors;
  const steps = decodeURI(last.instanceLocation).split("/").slice(1);
  const field = fields.findLast(({ path }) => path.every((step, index) => String(step) === steps[index]));
  return errors.set((field ?? root).key, last.error.replace(/^Instance type/, "The type").replace(/^Instance/, "It"));
}

/** Puts an Errand agent's refusal, "That answer does not fit: answer.size must be …", on the fields that it names. */
export function refusalsIn([first]: readonly Part[], root: Field): Errors {
  const list = /^That answer does not fit: (.*)\.$/s.exec(first?.text ?? "")?.[1];
  const errors = new Map<string, string>();
  const named = allFields(root).map(({ key, path }) => ({ key, start: `${fieldPath(["answer", ...path])} ` }));
  for (const violation of list?.split(/; (?=answer\b)/) ?? []) {
    const field = named.findLast(({ start }) => violation.startsWith(start));
    if (field) errors.set(field.key, `The agent says that it ${violation.slice(field.start.length)}.`);
  }
  return errors;
}
