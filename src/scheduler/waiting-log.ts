import type { Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";

const CHECK_MS = 2000;
const MIN_WAIT_MS = 1000;
const REPEAT_MS = 60_000;

/** Warns while tasks wait for a slot, and says whose they are. Returns the function that stops it. */
export function logWaitingTasks(store: Store, log: Logger): () => void {
  let warnedAt = -Infinity;
  const check = async (): Promise<void> => {
    const now = store.now();
    if (now - warnedAt < REPEAT_MS) return;
    // The store reports its own failures.
    const callers = await store.waitingCallers(now - MIN_WAIT_MS).catch(() => []);
    if (callers.length === 0) return;
    warnedAt = now;
    const waiting = callers.map(({ since, ...whose }) => ({ ...whose, longestMs: now - since }));
    log.warn({ waiting }, "Tasks are waiting to run. Every slot is taken (concurrency), or no worker has their agent");
  };
  const timer = setInterval(check, CHECK_MS).unref();
  return () => clearInterval(timer);
}
