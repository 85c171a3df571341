/** The API that an agent's code uses. */

import type { Caller } from "../protocol/caller.ts";
import type { Content, Input } from "../protocol/content.ts";
import type { Duration } from "../protocol/duration.ts";
import type { Json, JsonObject } from "../protocol/json.ts";
import type { Message, Part } from "../protocol/types.ts";
import type { DelegateOptions, ForwardOptions } from "./delegation.ts";
import type { ChildResult } from "./delegation-error.ts";
import type { Download, DownloadOptions, FileSource, OpenedFile } from "./files.ts";
import type { Memory } from "./memory.ts";
import type { Approval, AskOptions, QuestionOptions } from "./questions.ts";
import type { IfUnrecordable, OrUnrecordable } from "./recordable.ts";
import type { DataOf, Schema } from "./schema.ts";
import type {
  ArtifactFactory,
  ArtifactHandle,
  ArtifactOptions,
  Attempt,
  FileOptions,
  StepAttempt,
  StepOptions,
} from "./steps.ts";
import type { EventUrlOptions, WaitForOptions } from "./waiting.ts";

/** The request data that is available to both `reply` and `run`. */
export interface RequestContext<Skill extends string = string> {
  readonly contextId: string;
  readonly caller: Caller;
  /** What the agent's `route` returned, else the message's `metadata.skillId`, else the first skill. */
  readonly skill: Skill;
  /** The agent's extensions that the caller asked for. */
  readonly extensions: readonly string[];
  /** The media types that the caller can read. Empty when it named none. */
  readonly acceptedOutputModes: readonly string[];
  /** The request's metadata. The message has its own, in `input.message.metadata`. */
  readonly metadata: JsonObject;
  /** Aborts when the work is no longer wanted here: a cancel, a timeout, or a shutdown. */
  readonly signal: AbortSignal;

  /**
   * This caller's earlier messages and results in this context, the oldest first. An artifact appears as a message from
   * the agent, with the artifact's name in `metadata.artifact`. In a task, it is the same on every replay.
   *
   * @example
   * ```ts
   * const earlier = await task.conversation({ last: 10 });
   * ```
   */
  conversation(options?: ConversationOptions): Promise<Message[]>;

  /**
   * The bytes of a file part or a URL, fetched through the server's outbound guard. In a task, call it inside a step.
   * Throws with the code `OUTBOUND_REFUSED` or `OUTBOUND_FAILED`.
   *
   * @example
   * ```ts
   * const csv = await task.step("read", async () => (await task.download(url)).bytes.toString());
   * ```
   */
  download(source: Part | string, options?: DownloadOptions): Promise<Download>;

  /**
   * Like `download`, but as a stream, for a file of any size.
   *
   * @example
   * ```ts
   * const { stream } = await task.open(task.input.files[0]);
   * ```
   */
  open(source: Part | string, options?: DownloadOptions): Promise<OpenedFile>;

  /**
   * The part with a link in place of a stored file's reference, for a service that fetches it. Any other part stays as
   * it is. The link expires, so in a task call it inside the step that uses it.
   *
   * @example
   * ```ts
   * const { url } = await task.link(task.input.files[0]);
   * ```
   */
  link(part: Part): Promise<Part>;
}

/**
 * A running task. After a pause or a crash `run` starts again from the top, and each operation that is already
 * recorded returns its result at once. So everything with an effect, or with a result that can change, goes in a step.
 */
export interface TaskContext<Data = unknown, Skill extends string = string> extends RequestContext<Skill> {
  readonly id: string;
  readonly input: Input<Data>;
  /** Values that the agent keeps for this caller's context. @example await task.memory.get("city") */
  readonly memory: Memory;

  /**
   * Runs `work` and records its result or its error. The result is plain data, which may hold a Date, Map, Set, BigInt, URL
   * or bytes.
   *
   * @example
   * ```ts
   * const paid = await task.step("pay", ({ idempotencyKey }) => pay(amount, idempotencyKey), { retries: 3 });
   * ```
   */
  step<Result>(
    name: string,
    work: ((attempt: StepAttempt) => Result) & NoInfer<IfUnrecordable<Awaited<Result>>>,
    options?: StepOptions,
  ): OrUnrecordable<Awaited<Result>, Promise<Awaited<Result>>>;
  step<Result>(name: string, work: (attempt: StepAttempt) => Result, options?: StepOptions): Promise<Awaited<Result>>;

  /**
   * Ends the task as if `run` had thrown the error, and never resolves. It is for code that a framework calls, and whose
   * errors it would catch. Inside a step it only throws.
   *
   * @example
   * ```ts
   * if (!approved) await task.fail(new Rejected("The refund was declined"));
   * ```
   */
  fail(error: unknown): Promise<never>;

  /**
   * Tells the caller what is going on. It may be called inside a step.
   *
   * @example
   * ```ts
   * await task.progress("Checking the warehouse");
   * ```
   */
  progress(content: Content): Promise<void>;

  /**
   * Delivers one artifact: whole, or chunk by chunk from a function.
   *
   * @example
   * ```ts
   * await task.artifact("totals", { data: { orders: 42 } });
   * await task.artifact("report", ({ signal }) => streamReport(signal));
   * ```
   */
  artifact(name: string, content: Content | ArtifactFactory, options?: ArtifactOptions): Promise<ArtifactHandle>;

  /**
   * Streams a file into the file store, and delivers it as an artifact. Resolves to its part, which `open` and
   * `delegate` take. A function is not called on a replay, and can be retried.
   *
   * @example
   * ```ts
   * const video = await task.file("demo.mp4", () => createReadStream(path));
   * ```
   */
  file(
    name: string,
    source: FileSource | ((attempt: Attempt) => FileSource | Promise<FileSource>),
    options?: FileOptions,
  ): Promise<Part>;

  /**
   * Pauses until the caller answers, and throws `TimeoutError` at the deadline. An answer that fails `schema` asks
   * again.
   *
   * @example
   * ```ts
   * const { text } = await task.ask("address", "Where should it go?", { timeout: "2h" });
   * ```
   */
  ask<const S extends Schema>(name: string, question: Content, options: AskOptions<S>): Promise<Input<DataOf<S>>>;
  ask(name: string, question: Content, options?: QuestionOptions): Promise<Input>;

  /**
   * Asks for a yes or a no. With no answer by the deadline, it throws `TimeoutError`.
   *
   * @example
   * ```ts
   * const { approved, by } = await task.approve("refund", "Refund 120 euros?", { scope: "manager" });
   * ```
   */
  approve(name: string, question: Content, options?: QuestionOptions): Promise<Approval>;

  /**
   * Pauses in auth-required until a credential arrives out of band, and returns it. It stays out of the journal, and is
   * deleted when the task ends. Throws with the code `DECLINED` if the caller says no, and `TimeoutError` at the
   * deadline.
   *
   * @example
   * ```ts
   * const token = await task.requireAuth("github", "A GitHub token is needed to open the issue.");
   * ```
   */
  requireAuth(
    name: string,
    explanation: Content,
    options?: Omit<QuestionOptions, "scope" | "self" | "notify">,
  ): Promise<string>;

  /**
   * Runs a task on another agent, once, and resolves to its result. `agent` is the id of one in this server, a name in
   * the server's registry, or a URL. Its questions go to this task's caller. Throws `DelegationError` if it gives no
   * result.
   *
   * @example
   * ```ts
   * const { text } = await task.delegate("trace", "logistics", "Where is order 1042?");
   * ```
   */
  delegate<const S extends Schema>(
    name: string,
    agent: string | URL,
    content: Content,
    options: DelegateOptions & { schema: S },
  ): Promise<Omit<ChildResult, "data"> & { data: DataOf<S> }>;
  delegate(name: string, agent: string | URL, content: Content, options?: DelegateOptions): Promise<ChildResult>;

  /**
   * Forwards the caller's whole request to another agent, whose progress, questions, artifacts and ending become this
   * task's. It never resolves, and throws `DelegationError` if that agent does not end the task. Needs `standIn`.
   *
   * @example
   * ```ts
   * await task.forward("billing", "https://billing.example.com");
   * ```
   */
  forward(name: string, agent: string | URL, options?: ForwardOptions): Promise<never>;

  /**
   * Adds to the task's cost. Inside a step it counts for every attempt, failed ones too. There, an `estimate` counts only if
   * the attempt reports nothing after it, as when a crash or a cancel cuts it short.
   *
   * @example
   * ```ts
   * await task.cost({ amount: 0.02, currency: "USD", tokens: 1500 });
   * ```
   */
  cost(entry: { amount?: number; currency?: string; tokens?: number; estimate?: boolean }): Promise<void>;

  /**
   * Waits without holding memory, across restarts.
   *
   * @example
   * ```ts
   * await task.sleep("cool off", "14d");
   * await task.sleep("new year", new Date("2030-01-01T00:00:00Z"));
   * ```
   */
  sleep(name: string, until: Duration | Date): Promise<void>;

  /**
   * A secret URL, the same on every replay. A POST to it is an event of this name, which is kept until `waitFor` reads it.
   *
   * @example
   * ```ts
   * const callback = await task.eventUrl("paid");
   * ```
   */
  eventUrl(name: string, options?: EventUrlOptions): Promise<string>;

  /**
   * Resolves to the data of the next event of this name, and throws `TimeoutError` at the deadline. An event that fails
   * `schema` is refused.
   *
   * @example
   * ```ts
   * const { amount } = await task.waitFor("paid", { timeout: "3d", schema: z.object({ amount: z.number() }) });
   * ```
   */
  waitFor<const S extends Schema>(name: string, options: WaitForOptions & { schema: S }): Promise<DataOf<S>>;
  waitFor(name: string, options?: WaitForOptions): Promise<Json>;

  /**
   * What the caller has sent to this task since the last call, the oldest first. Needs `steerable` on the agent.
   *
   * @example
   * ```ts
   * const city = (await task.messages()).at(-1)?.text ?? task.input.text;
   * ```
   */
  messages(): Promise<Input[]>;

  /**
   * `true` for a task that comes here for the first time, and `false` for one that passed here under older code.
   *
   * @example
   * ```ts
   * if (task.patched("progress first")) await task.artifact("plan", "First the refund, then the e-mail");
   * ```
   */
  patched(id: string): boolean;
}

export interface ConversationOptions {
  /** How many of the latest tasks and direct replies to read. Default 100. @example 10 */
  last?: number;
}
