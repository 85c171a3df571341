/** The fields of an error that are recorded with it, such as `status` and `headers`, with their secrets masked. */
import { maskSecrets } from "../card/secrets.ts";
import { isObject, type JsonObject } from "../protocol/json.ts";
import { encodeTyped } from "./records/typed-value.ts";

const MASK = "***";
const MAX_DEPTH = 5;
const MAX_VALUES = 1000;
const MAX_TEXT_LENGTH = 8192;
const MAX_FIELDS_LENGTH = 32 * 1024;

/** The first five are recorded apart. The others hold what was sent, with its credentials. */
const LEFT_OUT = /^(name|message|stack|code|cause|req|request|requestBody\w*|config|options)$/;
const SECRET_NAME =
  /(authorization|cookie|passw(or)?d|secret|credentials?|(?<!page_?)token|(api|access|private)[-_]?key)$/i;
/** Classes often have getters for these. */
const GETTER_FIELDS = ["status", "statusCode", "statusText", "headers"];

export function fieldsOf(error: object): JsonObject | undefined {
  const fields: JsonObject = {};
  let room = MAX_FIELDS_LENGTH;
  for (const name of namesIn(error)) {
    const value = LEFT_OUT.test(name) ? undefined : copyOf(read(error, name), name, 0, { values: MAX_VALUES });
    const encoded = value === undefined ? undefined : encodeTyped(value, MAX_DEPTH + 1);
    if (!encoded || "problem" in encoded || encoded.json.length > room) continue;
    room -= encoded.json.length;
    fields[name] = JSON.parse(encoded.json);
  }
  return room < MAX_FIELDS_LENGTH ? fields : undefined;
}

export function maskedText(text: string): string {
  return maskSecrets(text.slice(0, MAX_TEXT_LENGTH)).masked;
}

function namesIn(object: object): string[] {
  const names = new Set([...GETTER_FIELDS.filter((name) => name in object), ...Object.keys(object)]);
  return [...names].filter((name) => !name.startsWith("_"));
}

function read(object: object, name: string): unknown {
  try {
    return Reflect.get(object, name);
  } catch {
    return undefined;
  }
}

/** A bounded copy, of plain objects where the original has instances. It leaves out what cannot be recorded. */
function copyOf(value: unknown, name: string, depth: number, left: { values: number }): unknown {
  if (left.values-- <= 0 || typeof value === "function" || typeof value === "symbol") return undefined;
  if (SECRET_NAME.test(name) && (typeof value === "string" || typeof value === "object") && value) return MASK;
  if (typeof value === "string") return maskedText(value);
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  if (value instanceof URL) return maskedText(value.href);
  if (depth >= MAX_DEPTH || ArrayBuffer.isView(value) || "pipe" in value || "getReader" in value) return undefined;
  const copy = (inner: unknown, key = ""): unknown => copyOf(inner, key, depth + 1, left);
  if (value instanceof Headers)
    return new Headers([...value].map(([key, text]) => [key, String(copy(text, key) ?? "")]));
  if (Array.isArray(value)) return value.slice(0, MAX_VALUES).map((item) => copy(item));
  if (!isObject(value)) return undefined;
  const names = [...(value instanceof Error ? ["name", "message"] : []), ...namesIn(value)];
  const kept = names.filter((key) => !/^(req|request|config|socket)$/.test(key));
  return Object.fromEntries(
    kept.map((key) => [key, copy(read(value, key), key)]).filter(([, inner]) => inner !== undefined),
  );
}
