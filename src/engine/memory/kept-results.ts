import type { Caller } from "../../protocol/caller.ts";
import { Reservation } from "./budget.ts";

/** Counts a large result that a run has read from the store, such as its conversation, for as long as the run lasts. */
export class KeptResults {
  readonly #caller: Caller;
  #memory: Reservation | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  /** `load` adds what it reads to the reservation. Only the largest result counts, as a loop drops its earlier ones. */
  load<Value>(load: (memory: Pick<Reservation, "add">) => Promise<Value>): Promise<Value> {
    this.#memory ??= new Reservation("result", this.#caller);
    const memory = this.#memory;
    const loaded = this.#last.then(async () => {
      const before = memory.needed;
      return memory.fill(async () => {
        const value = await load(memory);
        memory.add(Math.max(0, before - memory.needed));
        return value;
      });
    });
    this.#last = loaded.then(
      () => {},
      () => {},
    );
    return loaded;
  }

  release(): void {
    this.#memory?.close();
    this.#memory = undefined;
  }
}
