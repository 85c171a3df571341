export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** What is wrong with one field. The shape is that of `google.rpc.BadRequest.FieldViolation`. */
export interface FieldViolation {
  field: string;
  description: string;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `undefined` for text that is not JSON. */
export function tryParseJson(text: string, parse: (text: string) => Json = JSON.parse): Json | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** Writes a path as it would be typed: `message.parts[0].text`. */
export function fieldPath(path: readonly PropertyKey[]): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${String(key)}`)).join("");
}

/**
 * Quotes untrusted text for an error message. It is escaped and truncated, so an error never repeats a whole request.
 */
export function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
}

/** A replacer for `JSON.stringify` that sorts object keys, so that equal values give equal text. */
export function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** A copy without the keys whose value is `undefined`. */
export function compact<T extends object>(value: T): T {
  const copy: Partial<T> = {};
  for (const key in value) if (value[key] !== undefined) copy[key] = value[key];
  return copy as T;
}

/**
 * Finds the first place where `value` would not survive a trip through JSON, or nests deeper than `maxDepth`
 * (which also catches a cycle). By default a property that is `undefined` counts as absent.
 */
export function findNonJson(value: unknown, maxDepth: number, strict?: "refuse undefined"): FieldViolation | undefined {
  const path: PropertyKey[] = [];
  const visit = (node: unknown): string | undefined => {
    if (node === null || typeof node === "string" || typeof node === "boolean") return undefined;
    if (typeof node === "number") return Number.isFinite(node) ? undefined : `is ${node}, which JSON cannot hold`;
    if (typeof node !== "object") return `is of type ${typeof node}, which JSON cannot hold`;
    if (path.length >= maxDepth) {
      path.length = Math.min(path.length, 6);
      return `nests deeper than the limit of ${maxDepth} levels (limits.jsonDepth)`;
    }
    const isArray = Array.isArray(node);
    const prototype: object | null = Object.getPrototypeOf(node);
    if (!isArray && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      return `is an instance of ${node.constructor?.name || "a class"}, not plain JSON`;
    }
    for (const key of isArray ? node.keys() : Object.keys(node)) {
      const child: unknown = Reflect.get(node, key);
      if (child === undefined && !isArray && !strict) continue;
      path.push(key);
      const problem = visit(child);
      if (problem) return problem;
      path.pop();
    }
    return undefined;
  };
  const description = visit(value);
  return description === undefined ? undefined : { field: fieldPath(path).slice(0, 200), description };
}
