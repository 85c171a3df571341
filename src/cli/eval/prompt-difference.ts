import { fieldPath, isObject } from "../../protocol/json.ts";

const CONTEXT_LENGTH = 30;
const SHOWN_LENGTH = 110;

/** Says where a request first differs from a recorded one. `undefined` if they are the same. */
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
  if (was === now || (typeof was === "string" && typeof now === "string" && fitsMasked(was, now))) return undefined;
  const [before = "nothing", after = "nothing"] = [JSON.stringify(was), JSON.stringify(now)];
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = Math.max(0, same - CONTEXT_LENGTH);
  const excerpt = (text: string): string =>
    `${from > 0 ? "…" : ""}${text.slice(from, from + SHOWN_LENGTH)}${text.length > from + SHOWN_LENGTH ? "…" : ""}`;
  return `${fieldPath(path) || "it"} was ${excerpt(before)}, and is now ${excerpt(after)}`;
}

/** A mask in a recording stands for any text. A replay may not know the secret, as the model's answer that named it is masked. */
function fitsMasked(recorded: string, now: string): boolean {
  const [first = "", ...others] = recorded.split("***");
  const last = others.pop();
  if (last === undefined || !now.startsWith(first)) return false;
  let at = first.length;
  for (const piece of others) {
    at = now.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return now.slice(at).endsWith(last);
}
