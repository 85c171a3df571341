import type { Hop } from "../../store/hop-records.ts";

/** Each visit holds a connection. */
const MOST_VISITS = 1000;
/** So many more are kept for agents that have few, so that one which hangs cannot keep the others waiting. */
const RESERVE = 200;
const FEW = 20;

/** Those of the hops that are due which can be visited beside the ones `underWay`. */
export function withRoom<Due extends Pick<Hop, "target">>(due: Due[], underWay: readonly Pick<Hop, "target">[]): Due[] {
  if (underWay.length + due.length <= MOST_VISITS) return due;
  const counts = new Map<string, number>();
  const count = ({ target }: Pick<Hop, "target">): unknown => counts.set(target, (counts.get(target) ?? 0) + 1);
  underWay.forEach(count);
  const chosen: Due[] = [];
  for (const hop of due) {
    const most = MOST_VISITS + ((counts.get(hop.target) ?? 0) < FEW ? RESERVE : 0);
    if (underWay.length + chosen.length >= most) continue;
    chosen.push(hop);
    count(hop);
  }
  return chosen;
}
