import { MAX_TIMER_MS } from "../protocol/duration.ts";

export function after(ms: number, callback: (ms: number) => void): NodeJS.Timeout {
  return setTimeout(callback, Math.min(ms, MAX_TIMER_MS), ms);
}

/** Rejects after `ms`, even if `work` ignores its signal. That signal also aborts when `parent` does. */
export async function withTimeout<Value>(
  ms: number | undefined,
  parent: AbortSignal,
  timeoutError: (ms: number) => Error,
  work: (signal: AbortSignal) => Value,
): Promise<Awaited<Value>> {
  if (ms === undefined) return await work(parent);
  const controller = new AbortController();
  const { signal } = controller;
  const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const timer = after(ms, () => controller.abort(timeoutError(ms)));
  const forwardAbort = (): void => controller.abort(parent.reason);
  parent.addEventListener("abort", forwardAbort);
  try {
    return await Promise.race([aborted, work(signal)]);
  } finally {
    clearTimeout(timer);
    parent.removeEventListener("abort", forwardAbort);
  }
}

/** Waits for `work`, but no longer than `ms`. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => {
    timer = after(ms, resolve);
  });
  await Promise.race([work, elapsed]).finally(() => clearTimeout(timer));
}
