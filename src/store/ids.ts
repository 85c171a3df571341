import { randomInt } from "node:crypto";
import { v7 } from "uuid";

/** Returns a function that makes version 7 UUIDs by the given clock. They keep rising if the clock stands or goes back. */
export function timeOrderedIds(now: () => number): () => string {
  let [msecs, seq] = [0, 0];
  return () => {
    const time = now();
    if (time > msecs) [msecs, seq] = [time, randomInt(2 ** 30)];
    return v7({ msecs, seq: seq++ });
  };
}
