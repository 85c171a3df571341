/** Quotes an agent in an error. */
import { findNonJson, isObject } from "../protocol/json.ts";

const MAX_EXCERPT_LENGTH = 500;
const MAX_DEPTH = 32;
const WORD_FIELDS = ["message", "error", "title", "detail", "details", "description", "reason", "msg", "data"];

/** The start of a text in quotes, or of any other value as JSON. */
export function excerpt(sent: unknown): string {
  if (typeof sent === "string") return JSON.stringify(clip(sent));
  const isTooDeep = findNonJson(sent ?? null, MAX_DEPTH)?.description.startsWith("nests");
  return isTooDeep ? "deeply nested JSON" : clip(JSON.stringify(sent ?? null));
}

function clip(text: string): string {
  return text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
}

/** The sentences in an error of any shape. Many agents say only "Internal error", and give the cause in `data`. */
export function wordsIn(error: unknown, depth = 3): string | undefined {
  if (typeof error === "string") return error.trim() || undefined;
  // The typed details of google.rpc are read into fields of their own.
  if (depth === 0 || (isObject(error) && "@type" in error)) return undefined;
  const fields = Array.isArray(error) ? error.slice(0, 5) : WORD_FIELDS.map((name) => isObject(error) && error[name]);
  const words = [...new Set(fields.flatMap((field) => wordsIn(field, depth - 1) ?? []))];
  const where = isObject(error) && Array.isArray(error.loc) ? ` (${error.loc.filter(isName).join(".")})` : "";
  return words.length > 0 ? words.join(": ") + where : undefined;
}

function isName(step: unknown): boolean {
  return typeof step === "string" || typeof step === "number";
}
