import { fieldPath, isObject } from "../../protocol/json.ts";

const CONTEXT_LENGTH = 30;
const SHOWN_LENGTH = 110;

/** Says where two JSON values first differ. `undefined` if they are equal. */
export function firstDifference(was: unknown, now: unknown, path: PropertyKey[] = []): string | undefined {
  const areLists = Array.isArray(was) && Array.isArray(now);
  if (areLists || (isObject(was) && isObject(now))) {
    const [a, b] = [was, now] as [Record<string, unknown>, Record<string, unknown>];
    for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
      const found = firstDifference(a[key], b[key], [...path, areLists ? Number(key) : key]);
      if (found) return found;
    }
    return undefined;
  }
  if (was === now) return undefined;
  const [before = "nothing", after = "nothing"] = [JSON.stringify(was), JSON.stringify(now)];
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = Math.max(0, same - CONTEXT_LENGTH);
  const excerpt = (text: string): string =>
    `${from > 0 ? "…" : ""}${text.slice(from, from + SHOWN_LENGTH)}${text.length > from + SHOWN_LENGTH ? "…" : ""}`;
  return `${fieldPath(path) || "it"} was ${excerpt(before)}, and is now ${excerpt(after)}`;
}
