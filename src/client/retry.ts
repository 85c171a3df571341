import { A2AError, BACKLOG_FULL, TimeoutError } from "../protocol/errors.ts";
import { ConnectionError } from "./errors.ts";
import type { Settings } from "./settings.ts";
import { sleep } from "./timing.ts";

const LONGEST_BACKOFF = 5000;

/** A rejection or a policy error would only be given again. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.transient;
  if (error instanceof A2AError) return error.code === "UNAVAILABLE" || error.code === "RATE_LIMITED";
  return error instanceof TimeoutError;
}

/** Whether the agent may have acted on the request that ended in this transient error. */
export function mayHaveArrived(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.mayHaveArrived;
  if (!(error instanceof A2AError)) return true;
  // A gateway also says 503 when its upstream dies in mid-request. One that names a time to return has refused.
  return error.code === "UNAVAILABLE" && (error.retryAfter === undefined || error.metadata.taskId !== undefined);
}

/** Doubles with each round, and is spread so that clients which failed together do not return together. */
export function backoff({ retry }: Settings, round: number): number {
  const doubled = retry.backoff * 2 ** Math.min(round, 30);
  return Math.min(doubled, Math.max(LONGEST_BACKOFF, retry.backoff)) * (1 - Math.random() / 2);
}

/** One row of failures. */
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
   * Waits for the next attempt, or throws `error` if there is to be none. `patient` is for when there is a task to
   * lose: then it is time that runs out, and not the number of attempts. So it is with a server that is overloaded.
   */
  async after(error: unknown, patient = false): Promise<void> {
    this.#signal.throwIfAborted();
    if (!isTransient(error)) throw error;
    const { retries, patience } = this.#settings.retry;
    if (this.#failures === 0) this.#since = Date.now();
    const asked = (error instanceof A2AError && error.retryAfter) || 0;
    const isBusy = error instanceof A2AError && error.metadata.cause === BACKLOG_FULL && retries > 0;
    const spent = patient || isBusy ? Date.now() - this.#since >= patience : this.#failures >= retries;
    if (spent || asked > patience) throw error;
    const wait = backoff(this.#settings, this.#failures++);
    // All whom it refused were told the same time, and must not return together.
    await sleep(isBusy ? asked + wait : Math.max(asked, wait), this.#signal);
  }
}

/** For a request that is safe to repeat. */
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

/** The error for a send that failed in a way that leaves it open whether it arrived. It keeps its kind. */
export function inDoubt(cause: unknown, advice = ""): Error {
  const why = cause instanceof Error ? cause.message : String(cause);
  const message = `${why} The message may have arrived.${advice}`;
  if (cause instanceof A2AError) return new A2AError(cause.code, message, { metadata: cause.metadata, cause });
  if (cause instanceof TimeoutError) return new TimeoutError(message, { cause });
  return new ConnectionError(message, { mayHaveArrived: true, transient: false, cause });
}
