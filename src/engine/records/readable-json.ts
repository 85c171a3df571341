/** A stored value as JSON that a person can read, in which each field's name is beside its value. */
import type { Json } from "../../protocol/json.ts";
import { decodeTyped } from "./typed-value.ts";

/** A value with a cycle stays in its stored form. */
export function readableJson(stored: Json | undefined): string | undefined {
  return jsonOf(decodeTyped(stored)) ?? JSON.stringify(stored);
}

/** Shows the types that JSON lacks in their nearest JSON form. Returns nothing for a value with a cycle. */
export function jsonOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, function (this: Record<string, unknown>, key, inner: unknown) {
      const original = this[key];
      if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer) return `[${original.byteLength} bytes]`;
      if (typeof inner === "bigint" || inner instanceof RegExp) return String(inner);
      if (inner instanceof Headers) return Object.fromEntries(inner);
      if (!(inner instanceof Map)) return inner instanceof Set ? [...inner] : inner;
      // As an object, its keys can mark a value as a secret.
      return [...inner.keys()].every((one) => typeof one === "string") ? Object.fromEntries(inner) : [...inner];
    });
  } catch {
    return undefined;
  }
}
