/**
 * JSON whose numbers keep their digits. `JSON.parse` rounds 1234567890123456789, and turns 1.0 into 1.
 *
 * A parsed value has ordinary numbers, and their digits are noted beside the object that holds them. A copy of that
 * object has no notes, so code that copies works on `marked(value)`, in which each such number is a string.
 */
import type { Json } from "./json.ts";
import { mapTokens } from "./json-text.ts";

/** A Unicode noncharacter. A real string that starts with it gets a second one. */
const MARK = "\uFDD0";
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** A quick test, so that most texts skip the slow search. */
const MAY_NEED_NOTES = /[:,[]\s*(-0|-?\d+[.eE]|-?\d{16})[\d.eE+-]*\s*[,\]}]/;

const notes = new WeakMap<object, Map<string, string>>();

function needsNote(text: string): boolean {
  return NUMBER.test(text) && String(Number(text)) !== text;
}

/** Notes how the number `holder[key]` was written. */
export function noteDigits(holder: object, key: string | number, text: string): void {
  if (needsNote(text)) notes.set(holder, (notes.get(holder) ?? new Map()).set(String(key), text));
}

/** The digits, if the value is a marked number. */
export function digitsOf(value: unknown): string | undefined {
  return typeof value === "string" && value[0] === MARK && NUMBER.test(value.slice(1)) ? value.slice(1) : undefined;
}

function mark(this: object, key: string, value: unknown): unknown {
  if (typeof value === "string") return value[0] === MARK ? MARK + value : value;
  const digits = typeof value === "number" ? notes.get(this)?.get(key) : undefined;
  return digits !== undefined && Number(digits) === value ? MARK + digits : value;
}

/** Turns the JSON text of a marked value into that of the value itself. */
export function unmarkText(json: string): string {
  return json.replace(/(?<!\\)"\uFDD0(?:(-?\d[\d.eE+-]*)"(?!:)|(?=\uFDD0))/g, (_, digits?: string) => digits ?? '"');
}

/** A copy in which each noted number is a string, which survives any further copy. */
export function marked<Value>(value: Value): Value {
  return value === undefined ? value : JSON.parse(JSON.stringify(value, mark));
}

export function unmarked<Value>(value: Value): Value {
  return value === undefined ? value : (parseExact(unmarkText(JSON.stringify(value))) as Value);
}

/** Like `JSON.parse`. */
export function parseExact(text: string): Json {
  const value: Json = JSON.parse(text);
  if (!MAY_NEED_NOTES.test(text)) return value;
  let hasNotes = false;
  const quoted = mapTokens(text, (token) => {
    if (!needsNote(token)) return token;
    hasNotes = true;
    return `"${token}"`;
  });
  if (hasNotes) noteAll(value, JSON.parse(quoted));
  return value;
}

/** A loop and not a recursion, because the value may nest to any depth. */
function noteAll(value: Json, quoted: Json): void {
  const pairs: [unknown, unknown][] = [[value, quoted]];
  for (const [holder, quotedHolder] of pairs) {
    if (typeof holder !== "object" || holder === null) continue;
    for (const [key, item] of Object.entries(quotedHolder as object)) {
      const own: unknown = Reflect.get(holder, key);
      if (typeof own === "number" && typeof item === "string") noteDigits(holder, key, item);
      else if (typeof own === "object") pairs.push([own, item]);
    }
  }
}

/** Like `JSON.stringify`. `mapText` replaces each string value, and gets its key too. */
export function stringifyExact(
  value: unknown,
  indent?: number,
  mapText?: (text: string, key: string) => string,
): string {
  function replace(this: object, key: string, item: unknown): unknown {
    return mark.call(this, key, mapText && typeof item === "string" ? mapText(item, key) : item);
  }
  return unmarkText(JSON.stringify(value, replace, indent) ?? "");
}
