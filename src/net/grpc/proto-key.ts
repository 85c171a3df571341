/**
 * The generated code builds a Struct by assignment, which silently loses a key named `__proto__`. So that name is
 * replaced by a placeholder while the code runs. The placeholder is random, so that no caller can send it, and has the
 * same length, so that no length prefix changes.
 */
import { randomBytes } from "node:crypto";
import { isObject } from "../../protocol/json.ts";

export const PROTO_KEY = "__proto__";
export const PLACEHOLDER = `~${randomBytes(6).toString("base64")}`;

/** A copy in which each key and each string that is `from` has become `to`. */
export function rename(json: unknown, from: string, to: string): unknown {
  if (Array.isArray(json)) return json.map((item) => rename(item, from, to));
  if (!isObject(json)) return json === from ? to : json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [key === from ? to : key, rename(value, from, to)]),
  );
}

function holdsProtoKey(json: unknown): boolean {
  if (typeof json !== "object" || json === null) return false;
  return Object.hasOwn(json, PROTO_KEY) || Object.values(json).some(holdsProtoKey);
}

export function encodeWithProtoKeys(json: unknown, encode: (json: unknown) => Buffer): Buffer {
  if (!holdsProtoKey(json)) return encode(json);
  const bytes = encode(rename(json, PROTO_KEY, PLACEHOLDER));
  for (let at = bytes.indexOf(PLACEHOLDER); at >= 0; at = bytes.indexOf(PLACEHOLDER, at)) bytes.write(PROTO_KEY, at);
  return bytes;
}
