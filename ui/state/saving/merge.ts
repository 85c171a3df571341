/** Combines the changes that two browser tabs made to one JSON value. */
import { equalJson } from "../../../src/client/following/reconcile.ts";
import { isObject } from "../../../src/protocol/json.ts";

function keysOf(...objects: object[]): string[] {
  return [...new Set(objects.flatMap(Object.keys))];
}

function byId(list: unknown): Record<string, unknown> | undefined {
  if (!Array.isArray(list) || !list.every((item) => isObject(item) && typeof item.id === "string")) return undefined;
  const items = Object.fromEntries(list.map((item) => [`#${item.id}`, item]));
  return Object.keys(items).length === list.length ? items : undefined;
}

function mapKeys(objects: object[], map: (key: string) => unknown): Record<string, unknown> {
  return Object.fromEntries(
    keysOf(...objects)
      .map((key) => [key, map(key)])
      .filter(([, value]) => value !== undefined),
  );
}

/**
 * A three-way merge. Objects merge by key, and arrays by their items' `id`. An edit beats a deletion. Where both sides
 * changed the same value, `winner` stays.
 */
export function merge(base: unknown, winner: unknown, other: unknown): unknown {
  if (equalJson(base, winner)) return other;
  if (equalJson(base, other) || other === undefined) return winner;
  if (isObject(winner) && isObject(other) && winner.kind === other.kind) {
    const before = isObject(base) ? base : {};
    return mapKeys([winner, other], (key) => merge(before[key], winner[key], other[key]));
  }
  const [winners, others] = [byId(winner), byId(other)];
  if (winners && others) return Object.values(merge(byId(base), winners, others) as object);
  return winner === undefined ? other : winner;
}

/** Puts the secrets of `whole` back into `next`, wherever `next` still has what was saved in their place. */
export function restoreSecrets(next: unknown, scrubbed: unknown, whole: unknown): unknown {
  if (equalJson(next, scrubbed)) return whole;
  if (isObject(next) && isObject(scrubbed) && isObject(whole)) {
    return mapKeys([next, whole], (key) => restoreSecrets(next[key], scrubbed[key], whole[key]));
  }
  if (!Array.isArray(next) || !Array.isArray(scrubbed) || !Array.isArray(whole)) return next;
  if (scrubbed.length !== whole.length) return next;
  if (next.length === scrubbed.length) {
    return next.map((item, at) => restoreSecrets(item, scrubbed[at], whole[at]));
  }
  return next.map((item) => whole[scrubbed.findIndex((one) => equalJson(one, item))] ?? item);
}
