/** Abort signals and timers. Uses only APIs that browsers have. */
import { formatDuration, MAX_TIMER_MS } from "../protocol/duration.ts";
import { TimeoutError } from "../protocol/errors.ts";

/** Each parent signal gets one listener for all its calls, because Node warns of a leak above ten listeners. */
const dependents = new WeakMap<AbortSignal, Set<AbortScope>>();

function dependentsOf(parent: AbortSignal): Set<AbortScope> {
  const known = dependents.get(parent);
  if (known) return known;
  const abortScopes = new Set<AbortScope>();
  dependents.set(parent, abortScopes);
  parent.addEventListener("abort", () => {
    for (const abortScope of abortScopes) abortScope.abort(parent.reason);
  });
  return abortScopes;
}

/** A signal that aborts with any of its parents, and at a deadline that can be moved. */
export class AbortScope {
  readonly #controller = new AbortController();
  readonly #parents: AbortSignal[];
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(...parents: (AbortSignal | undefined)[]) {
    this.#parents = parents.filter((parent) => parent !== undefined);
    for (const parent of this.#parents) dependentsOf(parent).add(this);
    const aborted = this.#parents.find((parent) => parent.aborted);
    if (aborted) this.abort(aborted.reason);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Replaces the deadline. With no `ms` there is none. */
  expireIn(ms: number | undefined, reason: (after: string) => Error): this {
    clearTimeout(this.#timer);
    if (ms !== undefined)
      this.#timer = setTimeout(() => this.abort(reason(formatDuration(ms))), Math.min(ms, MAX_TIMER_MS));
    return this;
  }

  pause(): void {
    clearTimeout(this.#timer);
  }

  abort(reason?: unknown): void {
    this.release();
    this.#controller.abort(reason);
  }

  /** Clears the timer and detaches from the parents, without aborting. */
  release(): void {
    this.pause();
    for (const parent of this.#parents) dependents.get(parent)?.delete(this);
  }
}

export function overallTimeout(after: string): TimeoutError {
  return new TimeoutError(`The call did not end within ${after}.`);
}

/** Settles like `work`, or rejects with the signal's reason if that aborts first. */
export function unlessAborted<Value>(work: Value | Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", giveUp));
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = (): void => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(
      () => {
        signal.removeEventListener("abort", giveUp);
        resolve();
      },
      Math.min(ms, MAX_TIMER_MS),
    );
    signal.addEventListener("abort", giveUp, { once: true });
  });
}
