/**
 * A set for short-lived values. When a long-lived Set grows, its old tables keep their values alive until the next full
 * garbage collection. A Bag releases a value as soon as it is removed.
 */
export class Bag<Value> implements Iterable<Value> {
  readonly #slots: (Value | undefined)[] = [];
  readonly #free: number[] = [];

  /** Returns a function that removes the value. Calling that function twice is safe. */
  add(value: Value): () => void {
    let slot: number | undefined = this.#free.pop() ?? this.#slots.length;
    this.#slots[slot] = value;
    return () => {
      if (slot === undefined) return;
      this.#slots[slot] = undefined;
      if (this.#free.push(slot) === this.#slots.length && this.#slots.length > 1000)
        this.#slots.length = this.#free.length = 0;
      slot = undefined;
    };
  }

  /** Iterates over a snapshot. */
  [Symbol.iterator](): Iterator<Value> {
    return this.#slots.filter((value) => value !== undefined).values();
  }
}
