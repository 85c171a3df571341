import type { Branches, Burst } from "./branches.ts";
import { Reads } from "./reads.ts";
import type { Replay, Result } from "./replay.ts";
import type { Run } from "./run.ts";
import { StoredValues } from "./stored-values.ts";

interface FeederHooks {
  /** The result that the code may be given now, if there is one. */
  nextResult(): Result | undefined;
  scheduleMove(): void;
  /** A large result could not be loaded from the store. */
  loadFailed(error: unknown): void;
}

/** Starts the agent's code, and then gives it what it awaits, one value at a time: a read, or else the next result. */
export class Feeder {
  readonly reads: Reads;
  readonly #replay: Replay;
  readonly #branches: Branches;
  readonly #hooks: FeederHooks;
  readonly #storedValues: StoredValues;
  /** Starts the code. Cleared once it has been called. */
  #launch: (() => void) | undefined;
  #burst: Burst = { earliest: 0, outside: false };

  constructor(run: Run, replay: Replay, branches: Branches, hooks: FeederHooks) {
    this.reads = new Reads(hooks.scheduleMove);
    this.#replay = replay;
    this.#branches = branches;
    this.#hooks = hooks;
    this.#storedValues = new StoredValues(run);
  }

  /** The next `feed` calls it. */
  startWith(launch: () => void): void {
    this.#launch = launch;
  }

  /** Starts the code, or gives it the next value that it awaits. Returns whether it did either. */
  feed(): boolean {
    const launch = this.#launch;
    this.#launch = undefined;
    const read = launch ? { burst: this.#burst, settle: launch } : this.reads.take();
    if (read) this.#branches.openWindow(read.burst, read.settle);
    const next = read || this.reads.pending ? undefined : this.#hooks.nextResult();
    if (!next) return read !== undefined;
    const result = this.#storedValues.complete(next);
    if (!result) {
      // As a read, it keeps the run from moving on meanwhile.
      this.reads.add(
        this.#burst,
        () => this.#storedValues.load(next),
        () => {},
        this.#hooks.loadFailed,
      );
      return false;
    }
    this.#burst = { earliest: this.#replay.position + 1, outside: false };
    this.#branches.openWindow(this.#burst, () => this.#replay.deliver(result));
    return true;
  }
}
