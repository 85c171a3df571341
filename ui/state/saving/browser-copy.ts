/** The entries that a page keeps in one of the browser's storages, each under a key of its own. */
import type { Difference } from "./replica.ts";

export class BrowserCopy {
  readonly #storage: Storage;
  readonly #prefix: string;
  #written = new Map<string, Difference>();

  constructor(storage: Storage, prefix: string) {
    this.#storage = storage;
    this.#prefix = prefix;
  }

  /** What other pages left. It stays in the storage until `forget` is called. */
  left(): { differences: Difference[]; forget(): void } {
    const names = Object.keys(this.#storage).filter(
      (name) => name.startsWith(this.#prefix) && !this.#written.has(name),
    );
    return {
      differences: names.flatMap((name) => JSON.parse(this.#storage.getItem(name) ?? "[]")),
      forget: () => {
        for (const name of names) this.#storage.removeItem(name);
      },
    };
  }

  /** Replaces this page's entries. Returns those that did not fit. */
  write(differences: Difference[]): Difference[] {
    const before = this.#written;
    this.#written = new Map(differences.map((one) => [`${this.#prefix}${one.writer} ${one.key}`, one]));
    for (const name of before.keys()) if (!this.#written.has(name)) this.#storage.removeItem(name);
    const tooLarge: Difference[] = [];
    for (const [name, one] of this.#written) {
      const old = before.get(name);
      if (old && old.base === one.base && old.text === one.text && old.whole === one.whole) continue;
      try {
        this.#storage.setItem(name, JSON.stringify(one));
      } catch {
        this.#storage.removeItem(name);
        this.#written.delete(name);
        tooLarge.push(one);
      }
    }
    return tooLarge;
  }
}
