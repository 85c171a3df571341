import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import type { Json } from "../../protocol/json.ts";

/** Lists that differ by more are compared by position, since the search is quadratic in this. */
const MOST_EDITS = 200;

/**
 * The index in `next` of each item of `old`, or nothing for one that has gone. So an item keeps its text and its
 * comments when one before it comes or goes. Where some go and others come, they count as changed.
 */
export function align(old: Json[], next: Json[]): (number | undefined)[] {
  const runs = diffArrays(old, next, { comparator: isDeepStrictEqual, maxEditLength: MOST_EDITS });
  if (!runs) return old.map((_, at) => (at < next.length ? at : undefined));
  let done = 0;
  return runs.flatMap(({ added, removed, count }, at) => {
    const [first, following] = [done, runs[at + 1]];
    if (!removed) done += count;
    const staying = removed ? (following?.added ? following.count : 0) : count;
    return added ? [] : Array.from({ length: count }, (_, nth) => (nth < staying ? first + nth : undefined));
  });
}
