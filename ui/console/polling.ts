import { useEffect, useEffectEvent, useState } from "react";

const INTERVAL_MS = 1000;
/**
 * The pause after a response is at least this many times the response's duration, so that an open console never keeps a
 * server busy.
 */
const PAUSE_FACTOR = 3;
const MAX_PAUSE_MS = 15_000;

const changes = new EventTarget();

/** Makes every poll run now. */
export function refresh(): void {
  changes.dispatchEvent(new Event("change"));
}

/**
 * Polls one round at a time, and not while the page is hidden. If `every` is infinite, repeats only after a `refresh`
 * or a failure.
 */
export async function poll(round: () => Promise<boolean>, signal: AbortSignal, every = INTERVAL_MS): Promise<void> {
  let isDue = true;
  let wake = (): void => {};
  const runNow = (): void => {
    isDue = true;
    wake();
  };
  changes.addEventListener("change", runNow, { signal });
  document.addEventListener("visibilitychange", () => wake(), { signal });
  signal.addEventListener("abort", () => wake());

  let timer: number | undefined;
  while (!signal.aborted) {
    if (!isDue || document.hidden) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      continue;
    }
    isDue = false;
    clearTimeout(timer);
    const start = performance.now();
    const succeeded = await round();
    const minPause = Math.min(MAX_PAUSE_MS, (performance.now() - start) * PAUSE_FACTOR);
    const pause = succeeded ? Math.max(every, minPause) : INTERVAL_MS;
    if (Number.isFinite(pause)) timer = window.setTimeout(runNow, pause);
  }
  clearTimeout(timer);
}

export interface Polled<Value> {
  /** The last value that was loaded. It is kept after a failure, and after the key changes. */
  value: Value | undefined;
  error: Error | undefined;
  /** Nothing has been loaded for the current key yet. */
  isStale: boolean;
}

/** Polls `load`. Restarts when `key` changes, and stops while there is no key. */
export function usePolled<Value>(
  key: string | undefined,
  load: (signal: AbortSignal, last: Value | undefined) => Promise<Value>,
  every = INTERVAL_MS,
): Polled<Value> {
  const [got, setGot] = useState<{ key?: string; value?: Value; error?: Error }>({});
  const loadLatest = useEffectEvent((signal: AbortSignal) => load(signal, got.value));
  useEffect(() => {
    if (key === undefined) return;
    const stop = new AbortController();
    const round = async (): Promise<boolean> => {
      try {
        const value = await loadLatest(stop.signal);
        if (!stop.signal.aborted) setGot({ key, value });
        return true;
      } catch (error) {
        if (!stop.signal.aborted) setGot((before) => ({ ...before, error: error as Error }));
        return false;
      }
    };
    void poll(round, stop.signal, every);
    return () => stop.abort();
  }, [key, every]);
  return { value: got.value, error: got.error, isStale: got.key !== key };
}
