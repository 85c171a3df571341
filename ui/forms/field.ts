import type { Schema } from "@cfworker/json-schema";

/**
 * All that a person has entered in a form, as text, by each field's key. Nothing is converted until it is sent, so a
 * number keeps its digits, and the other members of a union keep what was typed in them.
 */
export type Typed = Readonly<Record<string, string>>;

/** Starts the key of a password field. Such text is never saved. */
export const SECRET_KEY = "!";

export type Path = readonly (string | number)[];

interface Common {
  key: string;
  /** Its place in the answer. */
  path: Path;
  label: string;
  schema: Schema;
  required: boolean;
  /** If it is required and left empty, it is `null`. */
  nullable: boolean;
  /** Its value as JSON text. `undefined` leaves it out of the answer. */
  json: string | undefined;
  /** Why what was typed is no value at all. */
  problem?: string;
  children: Field[];
}

/** An item of an array, or a property that the person names. */
export interface Entry {
  id: string;
  name?: { key: string; text: string };
  field: Field;
}

export type Control =
  | { kind: "text" | "password" | "number" | "json"; text: string }
  /** Each option is a value as JSON, and its caption. */
  | { kind: "choice"; text: string; options: [string, string][] }
  /** `text` is the index of the chosen member, whose field is the only child. */
  | { kind: "union"; text: string; options: [string, string][] }
  | { kind: "constant" }
  /** An optional part of a recursive schema, which has no fields until it is added. */
  | { kind: "closed" }
  | { kind: "group"; fixed: Field[]; entries: Entry[]; canAdd: boolean };

export type Field = Common & Control;
export type Group = Field & { kind: "group" };

export function withoutSecrets(typed: Typed): Typed {
  return Object.fromEntries(Object.entries(typed).filter(([key]) => !key.startsWith(SECRET_KEY)));
}

export function allFields(field: Field): Field[] {
  return [field, ...field.children.flatMap(allFields)];
}

/** Where a field goes in the form. */
export interface Place {
  key: string;
  path: Path;
  label: string;
  required: boolean;
  /** Its share of a default that an outer schema has. */
  initial?: unknown;
  /** The references that were followed to get here. */
  refs: string[];
}

export type Base = Omit<Common, "json">;

export function baseOf(schema: Schema, { key, path, label, required }: Place): Base {
  return { key, path, label, required, schema, nullable: false, children: [] };
}
