import type { Ledger } from "./ledger.ts";

const LONGEST_INTERVAL = 3_600_000;
const SHORTEST_INTERVAL = 1000;

/** Deletes what ended more than `retention` milliseconds ago, now and from time to time. Returns how to stop it. */
export function startRetention({ store, now }: Ledger, retention: number): () => void {
  const interval = Math.min(Math.max(retention / 2, SHORTEST_INTERVAL), LONGEST_INTERVAL);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const sweep = async (): Promise<void> => {
    // A store that cannot write has logged why, and the next sweep makes up for this one.
    const more = await store.prune(now() - retention, now()).catch(() => false);
    if (!stopped) timer = setTimeout(sweep, more ? 0 : interval).unref();
  };
  void sweep();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
