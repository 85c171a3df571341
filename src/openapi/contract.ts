/** Checks values against a document's JSON Schemas, which may be hostile: nothing is fetched, and time is limited. */
import { createContext, Script } from "node:vm";
import { Ajv2020, type ErrorObject, type ValidateFunction } from "ajv/dist/2020.js";
import { type FieldViolation, fieldPath, isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";
import type { A2AOperation, Spec } from "./model.ts";
import { lookUp, pathOfRef, whyNotFollowed } from "./refs.ts";
import { type Path, valueAt } from "./text/source.ts";

const TIME_LIMIT_MS = 2000;
const MOST_VIOLATIONS = 10;
const HOLDS_SCHEMAS =
  /^((all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|(additional|unevaluated)(Properties|Items))$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;

export type ContractCheck =
  | { status: "matches" | "no-schema" }
  | { status: "differs"; violations: FieldViolation[] }
  | { status: "unchecked"; reason: string };

type SchemaName = "requestSchema" | "responseSchema";
/** A schema that could not be used is remembered by the reason, so that a long stream pays for it once. */
type Contract = ValidateFunction | string;

const contracts = new WeakMap<JsonObject, Map<string, Contract>>();

/** `response` is one whole reply or event as it was on the wire: on JSON-RPC, the envelope. */
export function checkResponse(spec: Spec, operation: A2AOperation, response: unknown): ContractCheck {
  return checkContract(spec.document ?? {}, operation, "responseSchema", response);
}

export function checkContract(
  document: JsonObject,
  { extensionAt }: A2AOperation,
  name: SchemaName,
  value: unknown,
): ContractCheck {
  const path = [...extensionAt, name];
  const schema = valueAt(document, path);
  if (schema === undefined || schema === null) return { status: "no-schema" };
  const known = contracts.get(document) ?? new Map<string, Contract>();
  contracts.set(document, known);
  // Operations often name one schema, which is then compiled once.
  const text = JSON.stringify(schema);
  const key = /^\{"\$ref":"#\/components\/[^"]*"\}$/.test(text) ? text : path.join("\0");
  try {
    const contract = known.get(key) ?? inTime(() => compile(document, path));
    known.set(key, contract);
    if (typeof contract === "string") return { status: "unchecked", reason: contract };
    if (inTime(() => contract(value))) return { status: "matches" };
    return { status: "differs", violations: violationsOf(contract.errors ?? []) };
  } catch (error) {
    const reason = reasonOf(error as NodeJS.ErrnoException);
    known.set(key, reason);
    return { status: "unchecked", reason };
  }
}

const sandbox = createContext();
const DO_WORK = new Script("work()");

/** A script's timeout also stops a regular expression that is backtracking, which no timer could. */
function inTime<Value>(work: () => Value): Value {
  sandbox.work = work;
  return DO_WORK.runInContext(sandbox, { timeout: TIME_LIMIT_MS });
}

function reasonOf(error: NodeJS.ErrnoException): string {
  if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
    return `The schema took over ${TIME_LIMIT_MS / 1000} s. Look for a pattern that backtracks, such as (a+)+.`;
  }
  if (error.name === "RangeError") return "The schema's $refs lead round in a circle.";
  return `${error.message.slice(0, 300).replace(/\.$/, "")}.`;
}

/** Many patterns in use have escapes, such as `\-`, that the `u` flag forbids. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function compile(document: JsonObject, path: Path): ValidateFunction {
  const ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    inlineRefs: false,
    ownProperties: true,
    code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "" }) },
  });
  return ajv.compile(bundle(document, path));
}

/** The schema at `root` and all that it refers to, as one schema of draft 2020-12. */
function bundle(document: JsonObject, root: Path): JsonObject {
  const places = new Map<string, { path: Path; name: number }>();
  const refer = (path: Path): string => {
    const place = places.get(path.join("\0")) ?? { path, name: places.size };
    places.set(path.join("\0"), place);
    return `#/$defs/${place.name}`;
  };
  const resolve = (ref: string, from: Path): string => {
    const target = lookUp(document, ref, from);
    if (target) return refer(target.path);
    // An `$anchor` is for the validator to find.
    if (ref.startsWith("#") && !pathOfRef(ref)) return ref;
    throw new Error(whyNotFollowed(ref));
  };
  const copy = (schema: Json | undefined, path: Path): Json | undefined => {
    if (Array.isArray(schema)) return schema.map((item, at) => copy(item, [...path, at]) ?? null);
    if (!isObject(schema)) return schema;
    const entries = Object.entries(schema).map(([key, value]) => {
      if (key === "$ref" && typeof value === "string") return [key, resolve(value, path)];
      if (HOLDS_SCHEMAS.test(key)) return [key, copy(value, [...path, key])];
      if (!HOLDS_NAMED_SCHEMAS.test(key) || !isObject(value)) return [key, value];
      const named = Object.entries(value).map(([name, one]) => [name, copy(one, [...path, key, name])]);
      return [key, Object.fromEntries(named)];
    });
    return modernise(Object.fromEntries(entries));
  };
  const bundled = { $ref: refer(root), $defs: {} as JsonObject };
  for (const { path, name } of places.values()) {
    const schema = valueAt(document, path);
    if (!isObject(schema) && typeof schema !== "boolean") throw new Error("A schema must be an object");
    bundled.$defs[name] = copy(schema, path);
  }
  return bundled;
}

/** Reads the forms of OpenAPI 3.0 and of older drafts, and drops what would change how `$ref`s resolve. */
function modernise({ $id, id, $schema, $async, nullable, ...schema }: JsonObject): JsonObject {
  if (nullable === true && typeof schema.type === "string") schema.type = [schema.type, "null"];
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof schema[flag] === "boolean") schema[flag] = schema[flag] ? schema[bound] : undefined;
  }
  if (!Array.isArray(schema.items)) return schema;
  return { ...schema, prefixItems: schema.items, items: schema.additionalItems };
}

function violationsOf(errors: ErrorObject[]): FieldViolation[] {
  const found = new Map<string, FieldViolation>();
  for (const { instancePath, message = "does not fit", params, keyword } of errors) {
    if (found.size === MOST_VIOLATIONS) break;
    if (keyword === "if") continue;
    const keys = (pathOfRef(`#${instancePath}`) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));
    const extra = params.additionalProperty ?? params.unevaluatedProperty;
    const allowed = keyword === "const" ? [params.allowedValue] : params.allowedValues;
    const description = extra
      ? `must not have ${quote(extra)}`
      : allowed
        ? `must be ${allowed.map((one: Json) => JSON.stringify(one)).join(" or ")}`.slice(0, 300)
        : message;
    found.set(instancePath + description, { field: fieldPath(keys), description });
  }
  return [...found.values()];
}

export function describeViolations(violations: FieldViolation[]): string {
  return violations.map(({ field, description }) => `${field || "it"} ${description}`).join("; ");
}
