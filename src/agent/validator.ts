import { createRequire } from "node:module";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { ErrorObject, Ajv as JsonSchemaCompiler } from "ajv";
import { ErrandError } from "../protocol/errors.ts";
import { type FieldViolation, fieldPath, isObject, type JsonObject } from "../protocol/json.ts";
import { describeError } from "../telemetry/log.ts";

const MAX_VIOLATIONS = 10;

type Verdict = { value: unknown; violations?: undefined } | { violations: FieldViolation[] };

/** A Standard Schema or a JSON Schema, ready to use. */
export interface Validator {
  /** The schema as JSON Schema, for callers to read. `undefined` if it cannot be converted. */
  jsonSchema: JsonObject | undefined;
  /** The field path of each violation starts with `root`. */
  check(value: unknown, root: string): Promise<Verdict>;
}

/** `what` names the schema's owner, and is the start of the error message. */
export function prepareSchema(schema: unknown, what: string): Validator {
  if (isStandard(schema)) return fromStandard(schema);
  try {
    if (!isObject(schema)) throw new TypeError("it is not an object");
    return fromJsonSchema(schema as JsonObject);
  } catch (cause) {
    const problem = `has a schema that is neither a Standard Schema nor a JSON Schema: ${describeError(cause).message}`;
    throw new ErrandError("INVALID_OPTIONS", `${what} ${problem}.`, { cause });
  }
}

/** Returns the same `jsonSchema` as `prepareSchema`, without compiling the schema. */
export function jsonSchemaOf(schema: unknown): JsonObject | undefined {
  if (isStandard(schema)) return describe(schema["~standard"]);
  return isObject(schema) ? JSON.parse(JSON.stringify(schema)) : undefined;
}

function isStandard(schema: unknown): schema is StandardSchemaV1 {
  return (isObject(schema) || typeof schema === "function") && "~standard" in schema;
}

function fromStandard({ "~standard": standard }: StandardSchemaV1): Validator {
  return {
    jsonSchema: describe(standard),
    async check(value, root) {
      const result = await standard.validate(value);
      if (!result.issues) return { value: result.value };
      const violations = result.issues.slice(0, MAX_VIOLATIONS).map(({ path = [], message }) => ({
        field: fieldPath([root, ...path.map((step) => (typeof step === "object" ? step.key : step))]),
        description: `is not valid (${message})`,
      }));
      return { violations };
    },
  };
}

function describe({ jsonSchema }: Partial<StandardJSONSchemaV1.Props>): JsonObject | undefined {
  try {
    return jsonSchema && JSON.parse(JSON.stringify(jsonSchema.input({ target: "draft-2020-12" })));
  } catch {
    // A schema with custom checks cannot be written as JSON Schema. It still validates.
    return undefined;
  }
}

function fromJsonSchema(jsonSchema: JsonObject): Validator {
  // Ajv is loaded on first use. It caches what it compiles, so each schema gets its own instance.
  const draft07 = String(jsonSchema.$schema).includes("draft-07");
  const require = createRequire(import.meta.url);
  const Compiler: typeof JsonSchemaCompiler = draft07 ? require("ajv") : require("ajv/dist/2020.js");
  // An unknown keyword is an error, or `{ name: "string" }` would accept everything. OpenAPI's keywords are ignored.
  const keywords = [...new Set(JSON.stringify(jsonSchema).match(/(?<=")x-[\w-]+(?=":)/g)), "example"];
  const lenient = { strict: false, validateFormats: false, meta: false, validateSchema: false };
  const compiler = new Compiler({ ...lenient, strictSchema: true, keywords });
  const validate = compiler.compile(jsonSchema);
  return {
    jsonSchema,
    async check(value, root) {
      if (value === undefined) return { violations: [{ field: root, description: "is required" }] };
      if (validate(value)) return { value };
      return { violations: (validate.errors ?? []).slice(0, MAX_VIOLATIONS).map((error) => violation(error, root)) };
    },
  };
}

function violation({ instancePath, message = "is not valid", params }: ErrorObject, root: string): FieldViolation {
  const steps = instancePath.split("/").slice(1);
  const path = steps.map((step) =>
    /^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const detail: unknown = params.allowedValues ?? params.additionalProperty;
  const description = detail === undefined ? message : `${message}: ${JSON.stringify(detail).slice(0, 200)}`;
  return { field: fieldPath([root, ...path]), description };
}
