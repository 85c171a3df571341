/** Data parts whose numbers keep their digits. Those are noted on the object that holds a number, which may be the part. */
import { digitsOf, marked, parseExact, stringifyExact } from "../../src/protocol/exact-json.ts";
import type { Part } from "../../src/protocol/types.ts";

/** Throws if the text is not one JSON value. */
export function dataPartOf(json: string): Part {
  JSON.parse(json);
  return parseExact(`{"data":${json}}`) as Part;
}

export function dataTextOf(part: Part): string {
  return (typeof part.data === "number" && digitsOf(marked(part).data)) || stringifyExact(part.data, 2);
}

/** The values of several parts, as one array. */
export function dataListOf(parts: readonly Part[]): string {
  return `[\n  ${parts.map(dataTextOf).join(",\n").replaceAll("\n", "\n  ")}\n]`;
}

/** Whether a reader that keeps numbers as doubles would get another value. Writing 1.50 as 1.5 changes none. */
export function wouldBeRounded(part: Part): boolean {
  const significant = (digits: string): string => digits.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");
  const isRounded = (value: unknown): boolean => {
    const digits = digitsOf(value);
    if (digits !== undefined) return significant(digits) !== significant(String(Number(digits)));
    return typeof value === "object" && value !== null && Object.values(value).some(isRounded);
  };
  return isRounded(marked(part));
}
