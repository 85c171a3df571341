import type { Part } from "./types.ts";

/** The type without its parameters, in lower case. */
export function essence(mediaType: string): string {
  return (mediaType.split(";", 1)[0] ?? "").trim().toLowerCase();
}

/** The part's own media type, or the one that its kind implies. A range of all types says nothing, and would fit any. */
export function mediaTypeOf(part: Part): string {
  if (part.mediaType && !essence(part.mediaType).startsWith("*")) return part.mediaType;
  if (part.text !== undefined) return "text/plain";
  return part.data !== undefined ? "application/json" : "application/octet-stream";
}

/** Whether two types or ranges have a type in common. A bare `text`, as older clients send it, is the range. */
export function overlaps(first: string, second: string): boolean {
  const [firstType, firstSubtype = "*"] = essence(first).split("/");
  const [secondType, secondSubtype = "*"] = essence(second).split("/");
  const same = (a?: string, b?: string): boolean => a === b || a === "*" || b === "*";
  return same(firstType, secondType) && same(firstSubtype, secondSubtype);
}
