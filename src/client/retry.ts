import { backoffMs } from "../protocol/backoff.ts";
import { A2AError, BACKLOG_FULL, TimeoutError } from "../protocol/errors.ts";
import { ConnectionError } from "./errors.ts";
import type { Settings } from "./settings.ts";
import { sleep } from "./timing.ts";

const MAX_BACKOFF_MS = 5000;

/** Whether a retry may succeed. A rejection or a policy error would only come again. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.transient;
  if (error instanceof A2AError) return error.code === "UNAVAILABLE" || error.code === "RATE_LIMITED";
  return error instanceof TimeoutError;
}

/** Whether the agent may have acted on the request that ended in this transient error. */
export function mayHaveArrived(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.mayHaveArrived;
  if (!(error instanceof A2AError)) return true;
  // A gateway also returns 503 when its upstream dies during a request. A 503 with Retry-After is a real refusal.
  return error.code === "UNAVAILABLE" && (error.retryAfter === undefined || error.metadata.taskId !== undefined);
}

/** The wait before a retry. `round` starts at 0. */
export function backoff({ retry }: Settings, round: number): number {
  const wait = backoffMs(round + 1, retry.backoff, Math.max(MAX_BACKOFF_MS, retry.backoff));
  // The client's jitter is documented as up to a half: `backoffMs` leaves at least 3/4, and this at least 2/3 of that.
  return wait * (1 - Math.random() / 3);
}

/** Retries through one series of consecutive failures. */
export class Retries {
  readonly #settings: Settings;
  readonly #signal: AbortSignal;
  #failures = 0;
  #since = 0;

  constructor(settings: Settings, signal: AbortSignal) {
    this.#settings = settings;
    this.#signal = signal;
  }

  reset(): void {
    this.#failures = 0;
  }

  /**
   * Waits before the next attempt, or throws `error` if there will be none. With `limitByTime`, retries continue until
   * `retry.patience` has passed instead of being counted; use it when a task could be lost. An overloaded server is
   * also retried by time.
   */
  async after(error: unknown, limitByTime = false): Promise<void> {
    this.#signal.throwIfAborted();
    if (!isTransient(error)) throw error;
    const { retries, patience } = this.#settings.retry;
    if (this.#failures === 0) this.#since = Date.now();
    const retryAfterMs = (error instanceof A2AError && error.retryAfter) || 0;
    const isBusy = error instanceof A2AError && error.metadata.cause === BACKLOG_FULL && retries > 0;
    const exhausted = limitByTime || isBusy ? Date.now() - this.#since >= patience : this.#failures >= retries;
    if (exhausted || retryAfterMs > patience) throw error;
    const wait = backoff(this.#settings, this.#failures++);
    // An overloaded server gives all clients the same Retry-After, so add jitter on top of it.
    await sleep(isBusy ? retryAfterMs + wait : Math.max(retryAfterMs, wait), this.#signal);
  }
}

/** Runs a request that is safe to repeat, and retries it on transient errors. */
export async function withRetries<Value>(
  settings: Settings,
  signal: AbortSignal,
  attempt: () => Promise<Value>,
): Promise<Value> {
  for (const retries = new Retries(settings, signal); ; ) {
    try {
      return await attempt();
    } catch (error) {
      await retries.after(error);
    }
  }
}

export const NOT_REPEATED = " It was not sent again, as the agent's card does not say that it recognises a repeat.";

/** The error for a failed send that may have arrived. An `A2AError` or a `TimeoutError` keeps its class. */
export function mayHaveArrivedError(cause: unknown, advice = ""): Error {
  const why = cause instanceof Error ? cause.message : String(cause);
  const message = `${why} The message may have arrived.${advice}`;
  if (cause instanceof A2AError) return new A2AError(cause.code, message, { metadata: cause.metadata, cause });
  if (cause instanceof TimeoutError) return new TimeoutError(message, { cause });
  return new ConnectionError(message, { mayHaveArrived: true, transient: false, cause });
}
