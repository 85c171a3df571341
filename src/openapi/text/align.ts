import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import type { Json } from "../../protocol/json.ts";

/** Lists that need more edits are compared by position, because the diff is quadratic in this number. */
const MAX_EDITS = 200;

/**
 * For each item of `old`, its index in `next`, or `undefined` if it was removed. This lets an item keep its text and
 * comments when an earlier one is added or removed. A removal followed by an addition counts as a change.
 */
export function align(old: Json[], next: Json[]): (number | undefined)[] {
  const runs = diffArrays(old, next, { comparator: isDeepStrictEqual, maxEditLength: MAX_EDITS });
  if (!runs) return old.map((_, at) => (at < next.length ? at : undefined));
  let done = 0;
  return runs.flatMap(({ added, removed, count }, at) => {
    const [first, following] = [done, runs[at + 1]];
    if (!removed) done += count;
    const staying = removed ? (following?.added ? following.count : 0) : count;
    return added ? [] : Array.from({ length: count }, (_, nth) => (nth < staying ? first + nth : undefined));
  });
}
