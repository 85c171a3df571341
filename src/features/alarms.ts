/** Runs the features' work that belongs to no one task, now or at a time. A test's clock fires the alarms itself. */

import { inScope } from "../engine/error-scope.ts";
import { isUnavailable } from "../engine/outages.ts";
import { DamagedTask } from "../engine/storage.ts";
import { describeError, type Logger } from "../telemetry/log.ts";

/** Checking this often keeps an alarm right when the machine sleeps or its clock is set. */
const MAX_SLEEP_MS = 60_000;

type Work = () => Promise<unknown>;

export class Alarms {
  readonly #now: () => number;
  readonly #log: Logger;
  readonly #isVirtual: boolean;
  readonly #alarms = new Map<string, { at: number; work: Work; timer?: NodeJS.Timeout }>();
  readonly #running = new Set<Promise<void>>();
  #stopped = false;

  constructor(now: () => number, log: Logger, isVirtual: boolean) {
    this.#now = now;
    this.#log = log;
    this.#isVirtual = isVirtual;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** The time of the next alarm, or `Infinity`. */
  get next(): number {
    return [...this.#alarms.values()].reduce((first, { at }) => Math.min(first, at), Infinity);
  }

  /** Replaces the alarm of this name. With `Infinity` it only removes that. */
  set(name: string, at: number, work: Work): void {
    clearTimeout(this.#alarms.get(name)?.timer);
    this.#alarms.delete(name);
    if (this.#stopped || at === Infinity) return;
    const onTimer = (): void => (at > this.#now() ? this.set(name, at, work) : this.#fire(name));
    const ms = Math.min(Math.max(0, at - this.#now()), MAX_SLEEP_MS);
    const timer = this.#isVirtual ? undefined : inScope(undefined, () => setTimeout(onTimer, ms).unref());
    this.#alarms.set(name, { at, work, timer });
  }

  fireDue(): void {
    for (const [name, { at }] of [...this.#alarms]) if (at <= this.#now()) this.#fire(name);
  }

  /** It never rejects. The work must leave in the store what a later attempt needs. */
  run(work: Work): Promise<void> {
    if (this.#stopped) return Promise.resolve();
    const failed = (error: unknown): void => {
      // The store logs its own failures.
      if (this.#stopped || isUnavailable(error) || error instanceof DamagedTask) return;
      this.#log.error({ error: describeError(error) }, "Work in the background has failed");
    };
    const running: Promise<void> = inScope(undefined, work)
      .then(() => {}, failed)
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  /** Resolves when no work is running. */
  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.#running);
  }

  stop(): void {
    this.#stopped = true;
    for (const { timer } of this.#alarms.values()) clearTimeout(timer);
    this.#alarms.clear();
  }

  #fire(name: string): void {
    const alarm = this.#alarms.get(name);
    this.#alarms.delete(name);
    if (alarm) void this.run(alarm.work);
  }
}
