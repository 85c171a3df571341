/** Validates a document against the OpenAPI schema. */
import { Validator } from "@seriousme/openapi-schema-validator";
import type { ErrorObject, ValidateFunction } from "ajv";
import { fieldPath, type JsonObject, quote } from "../protocol/json.ts";
import type { Report } from "./model.ts";
import { follow, pathOfRef, refsIn } from "./refs.ts";

/**
 * Use the Ajv validator directly: the public `validate` stops at the first bad `$ref`, and does not say where it is.
 */
const validator = new Validator({ allErrors: true, inlineRefs: false, code: { optimize: false } }) as unknown as {
  getAjvValidator(version: string): ValidateFunction;
};

/** `version` is 3.0, 3.1 or 3.2. */
export function checkStructure(document: JsonObject, version: string, report: Report): void {
  const validate = validator.getAjvValidator(version);
  validate(document);
  for (const error of mostSpecificErrors(validate.errors ?? [])) {
    const path = pathOfRef(`#${error.instancePath}`) ?? [];
    const extra: string | undefined = error.params.additionalProperty ?? error.params.unevaluatedProperty;
    const where = fieldPath(path) || "The document";
    const message = extra === undefined ? `${where} ${describe(error)}.` : `${where} ${unknown(extra, path, version)}`;
    report("error", "openapi", extra === undefined ? path : [...path, extra], message);
  }
  for (const { ref, path } of refsIn(document)) {
    const { fault, path: end } = follow(document, path);
    // Skip a chain that breaks later, which is reported there, and an `$anchor`, which is not a pointer.
    if (!fault || (end !== path && !fault.includes("circle")) || /^#[^/]/.test(ref)) continue;
    if (ref.startsWith("#")) report("error", "bad-ref", [...path, "$ref"], fault);
    else report("warning", "external-ref", [...path, "$ref"], fault);
  }
}

function unknown(field: string, path: string[], version: string): string {
  if (path.join() === "paths") return `has ${quote(field)}, but a path starts with a slash.`;
  const fix = field === "itemSchema" ? "It needs openapi: 3.2.0." : "Check its spelling and indentation.";
  return `has ${quote(field)}, which OpenAPI ${version} does not allow there. ${fix}`;
}

function describe({ keyword, params, message }: ErrorObject): string {
  if (keyword === "required") return `needs ${quote(params.missingProperty)}`;
  if (keyword === "enum") return `must be one of ${params.allowedValues.join(", ")}`;
  if (keyword === "type") return params.type === "string" ? "must be text" : `must be of type ${params.type}`;
  return message ?? "is not valid";
}

/**
 * Keeps only the deepest errors. One mistake fails every alternative around it, and makes its neighbours look unknown.
 */
function mostSpecificErrors(errors: ErrorObject[]): ErrorObject[] {
  const plain = errors.filter(({ keyword, params }) => keyword !== "if" && params.missingProperty !== "$ref");
  const above = new Set(plain.flatMap(({ instancePath }) => ancestorsOf(instancePath)));
  const isVague = ({ keyword }: ErrorObject): boolean => /^(oneOf|anyOf|not|unevaluatedProperties)$/.test(keyword);
  const explained = new Set(plain.filter((error) => !isVague(error)).map(({ instancePath }) => instancePath));
  const reported = new Set<string>();
  return plain.filter((error) => {
    const { instancePath, params } = error;
    const field = params.unevaluatedProperty ?? params.additionalProperty;
    if (isVague(error) && (above.has(instancePath) || explained.has(instancePath))) return false;
    const key = `${instancePath}\0${field ?? ""}`;
    return !reported.has(key) && reported.add(key);
  });
}

function ancestorsOf(pointer: string): string[] {
  return [...pointer.matchAll(/\//g)].map(({ index }) => pointer.slice(0, index));
}
