import type { Part } from "./types.ts";

/** The type without its parameters, in lower case. */
export function essence(mediaType: string): string {
  return (mediaType.split(";", 1)[0] ?? "").trim().toLowerCase();
}

/** The part's media type, or the default for its kind. A wildcard type is ignored, because it would match anything. */
export function mediaTypeOf(part: Part): string {
  if (part.mediaType && !essence(part.mediaType).startsWith("*")) return part.mediaType;
  if (part.text !== undefined) return "text/plain";
  return part.data !== undefined ? "application/json" : "application/octet-stream";
}

/**
 * Whether two media types or ranges have a type in common. A bare `text`, which older clients send, matches every text
 * type.
 */
export function overlaps(first: string, second: string): boolean {
  if (first === second) return true;
  const [firstType, firstSubtype = "*"] = essence(first).split("/");
  const [secondType, secondSubtype = "*"] = essence(second).split("/");
  const same = (a?: string, b?: string): boolean => a === b || a === "*" || b === "*";
  return same(firstType, secondType) && same(firstSubtype, secondSubtype);
}
