/** Batches lines for the app. One write for each of 50,000 events would cost both sides more than the events do. */

/** Resolves when the app can accept more. */
export type Write = (lines: string) => Promise<void>;

const MAX_BATCH_LENGTH = 2 ** 16;

export class LineBuffer {
  readonly #write: Write;
  #lines: string[] = [];
  #size = 0;
  #written: Promise<void> = Promise.resolve();

  constructor(write: Write) {
    this.#write = write;
  }

  /** The line is written within this event loop turn. Resolves when the app can accept more. */
  add(line: string): Promise<void> {
    if (this.#lines.push(line) === 1) setImmediate(() => this.flush());
    this.#size += line.length;
    return this.#size < MAX_BATCH_LENGTH ? this.#written : this.flush();
  }

  flush(): Promise<void> {
    const lines = this.#lines.join("\n");
    [this.#lines, this.#size] = [[], 0];
    if (lines !== "") this.#written = this.#written.then(() => this.#write(lines));
    return this.#written;
  }
}
