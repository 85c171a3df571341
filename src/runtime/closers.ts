import { within } from "../net/timeout.ts";
import * as option from "../protocol/options.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import { callApart } from "./scope.ts";

const LONGEST_CLOSING = 10_000;

/** Closes what steps have opened and keep for later ones. */
export class Closers {
  readonly #log: Logger;
  /** Each with the function that takes it back. */
  readonly #closers = new Map<() => unknown, () => void>();
  #closed = false;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** A step that has outlived the shutdown has its own called at once. */
  readonly add = (close: () => unknown): (() => void) => {
    option.parse(option.callback, close, "What onShutdown was given");
    const forget = this.#closers.get(close) ?? ((): void => void this.#closers.delete(close));
    if (this.#closed) void this.#call(close);
    else this.#closers.set(close, forget);
    return forget;
  };

  async run(): Promise<void> {
    this.#closed = true;
    const closers = [...this.#closers.keys()];
    this.#closers.clear();
    await within(LONGEST_CLOSING, Promise.all(closers.map((close) => this.#call(close))));
  }

  #call(close: () => unknown): Promise<unknown> {
    return callApart(close, (error) =>
      this.#log.error({ error: describeError(error) }, "A function that was given to onShutdown threw"),
    );
  }
}
