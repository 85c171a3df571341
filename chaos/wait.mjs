import { setTimeout as delay } from "node:timers/promises";

const PATIENCE = 60_000;

/** Resolves to the first truthy result of `look`. `what` completes "Gave up waiting for". */
export async function until(what, look, signal, patience = PATIENCE, every = 25) {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await delay(every, undefined, { signal })) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what} after ${patience / 1000} s.`);
}
