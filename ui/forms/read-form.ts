import type { JsonObject } from "../../src/protocol/json.ts";
import { FieldBuilder } from "./build.ts";
import { type Errors, errorsIn } from "./check.ts";
import { allFields, baseOf, type Field, type Typed } from "./field.ts";
import { leafField } from "./leaves.ts";
import { SchemaReader } from "./schema.ts";

/** The key of the switch that shows the whole answer as JSON. */
export const AS_JSON = "as JSON";
const WHOLE = { key: "whole", path: [], label: "Answer", required: true, refs: [] };

interface FormState {
  root: Field;
  /** False if the schema is malformed or too large, so that the answer can only be written as JSON. */
  hasFields: boolean;
  hasSecret: boolean;
  errors(): Errors;
}

/** An agent's schema may be anything, so nothing here throws. */
export function readForm(schema: JsonObject, typed: Typed): FormState {
  const reader = orUndefined(() => new SchemaReader(schema));
  const fields = reader && orUndefined(() => new FieldBuilder(reader, typed).build());
  const hasSecret = fields !== undefined && allFields(fields).some(({ kind }) => kind === "password");
  const root =
    fields && !typed[AS_JSON]
      ? fields
      : leafField({ [WHOLE.key]: fields?.json ?? "", ...typed }, baseOf({}, WHOLE), undefined);
  const unreadable = (): Errors =>
    new Map(
      allFields(root).flatMap(({ key, problem = key === root.key && !root.json ? "Required." : undefined }) =>
        problem ? [[key, problem] as const] : [],
      ),
    );
  return {
    root,
    hasFields: fields !== undefined,
    hasSecret,
    errors: () => (reader && orUndefined(() => errorsIn(reader, root))) ?? unreadable(),
  };
}

function orUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
