import { setTimeout as delay } from "node:timers/promises";
import type { TaskRecord } from "../../store/records.ts";
import type { Ledger } from "../ledger.ts";
import type { Draft } from "../state/draft.ts";
import { Writer } from "../writer.ts";

const CROWD = 50;

/** How many milliseconds a parent's writes and looks are left to gather. The more children, the dearer each write. */
export function paceOf({ hops = {} }: TaskRecord): number {
  const count = Object.keys(hops).length;
  return count < CROWD ? 0 : Math.ceil(count / 4);
}

type Listener = (task: TaskRecord) => void;

/**
 * What the visits to the children of one parent share. All the hops are in one record, so with a transaction for each
 * write, the time taken would grow with the square of their number.
 */
export class Switchboard {
  readonly #listeners = new Set<Listener>();
  readonly #writer: Writer;
  readonly #stop: () => void;
  readonly #release: () => void;
  #task: TaskRecord;
  #gathering: Promise<void> | undefined;

  /** `release` is called when no more visits are to join. */
  constructor(ledger: Ledger, task: TaskRecord, release: () => void) {
    this.#task = task;
    this.#release = release;
    const tell = (current?: TaskRecord): void => current && this.#tell(current);
    this.#writer = new Writer(ledger, task.id, () => true, tell);
    const { started, stop } = ledger.observe(task.id, tell);
    // The first write brings the news as well.
    started.catch(() => {});
    this.#stop = stop;
  }

  /** Tells `listener` of the parent as it is, and of each later version. Returns how to leave. */
  join(listener: Listener): () => void {
    this.#listeners.add(listener);
    listener(this.#task);
    return () => {
      if (!this.#listeners.delete(listener) || this.#listeners.size > 0) return;
      this.#stop();
      this.#writer.abandon();
      this.#release();
    };
  }

  write(change: (draft: Draft) => void): Promise<void> {
    this.#gathering ??= this.#gather();
    const write = (): Promise<void> => this.#writer.write(change);
    const written = this.#gathering?.then(write) ?? write();
    // A writer that has failed takes nothing more.
    written.catch(this.#release);
    return written;
  }

  #gather(): Promise<void> | undefined {
    const pace = paceOf(this.#task);
    if (pace === 0) return undefined;
    return delay(pace).then(() => {
      this.#gathering = undefined;
    });
  }

  #tell(task: TaskRecord): void {
    if (task.version <= this.#task.version) return;
    this.#task = task;
    for (const listener of this.#listeners) listener(task);
  }
}
