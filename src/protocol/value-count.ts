/** Limits the number of JSON values in a request. Parsed, 4 MiB of `[{},{},…]` takes 90 MB of heap for each copy. */

import { A2AError } from "./errors.ts";
import { endOfString } from "./json-text.ts";
import { describeLimit, type Limits } from "./limits.ts";

export function tooManyValues(limits: Limits): A2AError {
  const message = `The request holds more JSON values than ${describeLimit(limits, "requestValues")}. Send bulk data as a file part.`;
  return new A2AError("REQUEST_TOO_LARGE", message);
}

export function countValues(json: unknown): number {
  if (typeof json !== "object" || json === null) return 1;
  return Object.values(json).reduce((count: number, child) => count + countValues(child), 1);
}

/**
 * Whether JSON text holds more than `max` values, without parsing it. Each value except the root follows a comma, or is
 * the first in an object or an array.
 */
export function holdsMoreValues(text: string, max: number): boolean {
  if (text.length <= max) return false;
  const marks = /[,"]|[[{](?!\s*[\]}])/g;
  let count = 1;
  while (count <= max && marks.test(text)) {
    if (text[marks.lastIndex - 1] === '"') marks.lastIndex = endOfString(text, marks.lastIndex - 1);
    else count++;
  }
  return count > max;
}

/** The number of objects and arrays in JSON text, without parsing it. */
export function countContainers(text: string): number {
  const marks = /["[{]/g;
  let count = 0;
  while (marks.test(text)) {
    if (text[marks.lastIndex - 1] === '"') marks.lastIndex = endOfString(text, marks.lastIndex - 1);
    else count++;
  }
  return count;
}
