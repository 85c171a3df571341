import { formatDuration } from "../../protocol/duration.ts";
import { ErrandError, TimeoutError } from "../../protocol/errors.ts";
import { after } from "../timeout.ts";

/** The time limit and the signal of one outbound request. */
export class Exchange {
  readonly url: URL;
  readonly #limit = new AbortController();
  readonly #timeout: number;
  readonly #given: AbortSignal | undefined;
  readonly #forwardAbort = (): void => this.#limit.abort(this.#given?.reason);

  constructor(address: string, { timeout, signal }: { timeout: number; signal?: AbortSignal }) {
    this.url = new URL(address);
    this.#timeout = timeout;
    this.#given = signal;
    signal?.addEventListener("abort", this.#forwardAbort);
    if (signal?.aborted) this.#forwardAbort();
  }

  get signal(): AbortSignal {
    return this.#limit.signal;
  }

  /** Gives `work` the timeout, and explains its failure. */
  async timed<Value>(work: Promise<Value>): Promise<Value> {
    const { signal, url } = this;
    const late = (ms: number): void =>
      this.#limit.abort(new TimeoutError(`${url.origin} did not answer within ${formatDuration(ms)}.`));
    const timer = after(this.#timeout, late);
    let stop = (): void => {};
    // undici ignores the signal while a request waits for its connection.
    const aborted = new Promise<never>((_, reject) => {
      stop = () => reject(signal.reason);
    });
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    try {
      return await Promise.race([aborted, work]);
    } catch (cause) {
      if (cause instanceof ErrandError || signal.aborted) throw cause;
      const code = (cause as NodeJS.ErrnoException).code ?? (cause as Error).name;
      throw new ErrandError("OUTBOUND_FAILED", `The request to ${url.origin} failed: ${code}.`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  end(): void {
    this.#given?.removeEventListener("abort", this.#forwardAbort);
  }
}
