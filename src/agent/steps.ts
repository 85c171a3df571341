import type { Content, Contents } from "../protocol/content.ts";
import type { Duration } from "../protocol/duration.ts";
import type { StepLimits } from "./waiting.ts";

export interface Attempt {
  /** Aborts with the task's signal, and at the step's timeout. */
  signal: AbortSignal;
  /** Starts at 1. An attempt that a crash interrupted runs again under the same number. */
  attempt: number;
  /** A UUID that is the same for every attempt of this step. Give it to any service that must act only once. */
  idempotencyKey: string;
  /** `traceparent` and `tracestate`, for the calls that this attempt makes. Empty where the task has no trace. */
  traceHeaders: Record<string, string>;
  /**
   * Registers `close` for a resource that steps share. The server calls it at shutdown, and waits up to 10 s. The same
   * function counts once. Returns a function that unregisters it.
   *
   * @example
   * ```ts
   * await task.step("connect", ({ onShutdown }) => void onShutdown(closePool));
   * ```
   */
  onShutdown(close: () => unknown): () => void;
  /**
   * Adds attributes to this attempt's span, if the server exports traces.
   *
   * @example
   * ```ts
   * await task.step("search", async ({ annotate }) => annotate({ "search.hits": (await search()).length }));
   * ```
   */
  annotate(attributes: SpanAttributes): void;
}

export type SpanAttributes = Record<string, string | number | boolean | string[] | undefined>;

export interface StepAttempt extends Attempt {
  /**
   * Streams a chunk to the caller, while the step goes on to return a private result. Several steps may add to one
   * artifact. A new attempt takes back what the last one wrote. Await it, so that a fast source cannot outrun the store.
   *
   * @example
   * ```ts
   * await task.step("draft", async ({ write }) => {
   *   for await (const token of tokens()) await write("answer", token);
   * });
   * ```
   */
  write(artifactName: string, chunk: Content): Promise<void>;
}

export interface StepOptions extends RetryOptions, StepLimits {
  /**
   * What the step is for, as JSON. Steps with an input are matched by name and input, and not by their order. It must
   * be the same on every replay.
   * @example { payee, amount }
   */
  input?: unknown;
  /** Describes the span of each attempt. @example { name: "chat gpt-5", kind: "client" } */
  span?: { name?: string; kind?: "client"; attributes?: SpanAttributes };
}

export interface RetryOptions {
  /** Attempts after the first. Default 0, or 3 with `retryIf`. @example 3 */
  retries?: number;
  /** Whether an error is worth another attempt. Default: any is. @example (error) => error.status !== 400 */
  retryIf?(error: Error & Record<string, unknown>): boolean;
  /**
   * The wait before the first retry; it doubles with each one, up to 5 minutes. Default 1 s. An error's `Retry-After`
   * header, or its `retryAfter`, sets the wait instead.
   * @example "5s"
   */
  backoff?: Duration;
  /** For each attempt. Default none. @example "30s" */
  timeout?: Duration;
}

type Chunks = AsyncIterable<Content> | Iterable<Content>;

/**
 * Produces an artifact's chunks. It is called again after a crash or for a retry, and the new chunks replace the old.
 * @example ({ signal }) => streamReport(signal)
 */
export type ArtifactFactory = (attempt: Attempt) => Chunks | Promise<Chunks>;

export interface ArtifactOptions extends RetryOptions {
  /** @example "Sales by month" */
  description?: string;
  /** Must be JSON. @example { language: "en" } */
  metadata?: object;
}

export interface FileOptions extends ArtifactOptions {
  /** Default: by the name's extension. @example "text/csv" */
  mediaType?: string;
}

export interface ArtifactHandle {
  readonly id: string;
  /**
   * Reads the artifact from the store. A replay does not stream it again, so this is how to use its content.
   *
   * @example
   * ```ts
   * const { text } = await report.read();
   * ```
   */
  read(): Promise<Contents>;
}
