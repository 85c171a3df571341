/** Gathers lines for the app, as a write for each of 50,000 events costs both sides more than the events do. */

/** Resolves when the app has room for more. */
export type Write = (lines: string) => Promise<void>;

const BATCH = 2 ** 16;

export class Outbox {
  readonly #write: Write;
  #lines: string[] = [];
  #size = 0;
  #written: Promise<void> = Promise.resolve();

  constructor(write: Write) {
    this.#write = write;
  }

  /** The line goes out within this turn of the event loop. Resolves when the app has room for more. */
  add(line: string): Promise<void> {
    if (this.#lines.push(line) === 1) setImmediate(() => this.flush());
    this.#size += line.length;
    return this.#size < BATCH ? this.#written : this.flush();
  }

  flush(): Promise<void> {
    const lines = this.#lines.join("\n");
    [this.#lines, this.#size] = [[], 0];
    if (lines !== "") this.#written = this.#written.then(() => this.#write(lines));
    return this.#written;
  }
}
