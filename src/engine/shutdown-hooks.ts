import { within } from "../net/timeout.ts";
import * as option from "../protocol/options.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import { callIsolated } from "./error-scope.ts";

const MAX_WAIT_MS = 10_000;

/** The functions that steps have registered with `onShutdown`. */
export class ShutdownHooks {
  readonly #log: Logger;
  /** Each hook, with the function that unregisters it. */
  readonly #hooks = new Map<() => unknown, () => void>();
  #closed = false;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** A hook that is added after the shutdown is called at once. */
  readonly add = (close: () => unknown): (() => void) => {
    option.parse(option.callback, close, "What onShutdown was given");
    const forget = this.#hooks.get(close) ?? ((): void => void this.#hooks.delete(close));
    if (this.#closed) void this.#call(close);
    else this.#hooks.set(close, forget);
    return forget;
  };

  async run(): Promise<void> {
    this.#closed = true;
    const hooks = [...this.#hooks.keys()];
    this.#hooks.clear();
    await within(MAX_WAIT_MS, Promise.all(hooks.map((close) => this.#call(close))));
  }

  #call(close: () => unknown): Promise<unknown> {
    return callIsolated(close, (error) =>
      this.#log.error({ error: describeError(error) }, "A function that was given to onShutdown threw"),
    );
  }
}
