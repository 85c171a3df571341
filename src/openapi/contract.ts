/** Checks values against a document's JSON Schemas, which may be hostile: nothing is fetched, and time is limited. */
import { createContext, Script } from "node:vm";
import type { ErrorObject } from "ajv/dist/2020.js";
import { type FieldViolation, fieldPath, type Json, type JsonObject, quote } from "../protocol/json.ts";
import type { A2AOperation, Spec } from "./model.ts";
import { pathOfRef } from "./refs.ts";
import { valueAt } from "./text/source.ts";
import { TOO_LARGE, Validators } from "./validators.ts";

const TIME_LIMIT_MS = 2000;
const COMPILE_LIMIT_MS = 10_000;
const MAX_VIOLATIONS = 10;

type ContractCheck =
  | { status: "matches" | "no-schema" }
  | { status: "differs"; violations: FieldViolation[] }
  | { status: "unchecked"; reason: string };

type SchemaName = "requestSchema" | "responseSchema";

const validatorsOf = new WeakMap<JsonObject, Validators>();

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
  const validators = validatorsOf.get(document) ?? new Validators(document);
  validatorsOf.set(document, validators);
  let isCompiled = false;
  try {
    const validate = runWithTimeout(COMPILE_LIMIT_MS, () => validators.at(path));
    if (typeof validate === "string") return { status: "unchecked", reason: validate };
    isCompiled = true;
    if (runWithTimeout(TIME_LIMIT_MS, () => validate(value))) return { status: "matches" };
    return { status: "differs", violations: violationsOf(validate.errors ?? []) };
  } catch (error) {
    const reason = isCompiled ? reasonOf(error as NodeJS.ErrnoException) : TOO_LARGE;
    // Remember the failure, so that a long stream does not repeat it for each event.
    validators.giveUp(path, reason);
    return { status: "unchecked", reason };
  }
}

const sandbox = createContext();
const DO_WORK = new Script("work()");

/**
 * Runs `work` with a timeout. A vm script's timeout also stops a backtracking regular expression, which a timer cannot.
 */
function runWithTimeout<Value>(timeout: number, work: () => Value): Value {
  sandbox.work = work;
  return DO_WORK.runInContext(sandbox, { timeout });
}

function reasonOf(error: NodeJS.ErrnoException): string {
  if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
    return `The schema took over ${TIME_LIMIT_MS / 1000} s. Look for a pattern that backtracks, such as (a+)+.`;
  }
  if (error.name === "RangeError") return "The schema's $refs lead round in a circle.";
  return `${error.message}.`;
}

function violationsOf(errors: ErrorObject[]): FieldViolation[] {
  const found = new Map<string, FieldViolation>();
  for (const { instancePath, message = "does not fit", params, keyword } of errors) {
    if (found.size === MAX_VIOLATIONS) break;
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
