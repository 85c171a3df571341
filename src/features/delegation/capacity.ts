import type { Child } from "../../engine/records/child.ts";

/** Each sync attempt holds a connection. */
const MAX_SYNCS = 1000;
/** Extra slots for agents with few attempts running, so that one hanging agent cannot block the others. */
const RESERVED_SYNCS = 200;
const FEW_SYNCS = 20;

/** The due children for which a sync attempt can start, given the attempts `underWay`. */
export function withinCapacity<Due extends Pick<Child, "target">>(
  due: Due[],
  underWay: readonly Pick<Child, "target">[],
): Due[] {
  if (underWay.length + due.length <= MAX_SYNCS) return due;
  const counts = new Map<string, number>();
  const count = ({ target }: Pick<Child, "target">): unknown => counts.set(target, (counts.get(target) ?? 0) + 1);
  underWay.forEach(count);
  const chosen: Due[] = [];
  for (const child of due) {
    const max = MAX_SYNCS + ((counts.get(child.target) ?? 0) < FEW_SYNCS ? RESERVED_SYNCS : 0);
    if (underWay.length + chosen.length >= max) continue;
    chosen.push(child);
    count(child);
  }
  return chosen;
}
