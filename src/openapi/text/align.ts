import { diffArrays } from "diff";
import { digitsOf } from "../../protocol/exact-json.ts";
import { isObject, type Json } from "../../protocol/json.ts";

/** Lists that need more edits are compared by position, because the diff is quadratic in this number. */
const MAX_EDITS = 200;

/** Whether two marked values are equal. An old `1.50` stays for a new `1.5`, but digits that were rounded do not. */
export function isUnchanged(old: unknown, next: unknown): boolean {
  if (Array.isArray(old) && Array.isArray(next)) {
    return old.length === next.length && old.every((item, at) => isUnchanged(item, next[at]));
  }
  if (isObject(old) && isObject(next)) {
    const keys = Object.keys(old);
    return keys.length === Object.keys(next).length && keys.every((key) => isUnchanged(old[key], next[key]));
  }
  const digits = digitsOf(old) ?? "";
  return old === next || (digits !== "" && digits.length <= 15 && Number(digits) === next);
}

/**
 * For each item of `old`, its index in `next`, or `undefined` if it was removed. This lets an item keep its text and
 * comments when an earlier one is added or removed. A removal followed by an addition counts as a change.
 */
export function align(old: Json[], next: Json[]): (number | undefined)[] {
  const runs = diffArrays(old, next, { comparator: isUnchanged, maxEditLength: MAX_EDITS });
  if (!runs) return old.map((_, at) => (at < next.length ? at : undefined));
  let done = 0;
  return runs.flatMap(({ added, removed, count }, at) => {
    const [first, following] = [done, runs[at + 1]];
    if (!removed) done += count;
    const staying = removed ? (following?.added ? following.count : 0) : count;
    return added ? [] : Array.from({ length: count }, (_, nth) => (nth < staying ? first + nth : undefined));
  });
}
