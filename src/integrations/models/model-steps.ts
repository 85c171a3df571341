/** A model call as a step: its text streams to the caller, its tokens are counted, and it is retried durably. */
import type { Content, StepAttempt, TaskContext } from "../../index.ts";
import { Failed, TimeoutError } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import type { LoopSettings } from "./options.ts";
import { estimateTokens, tokensInText } from "./tokens.ts";

/** The estimate of a running call is stored again after this many more characters. */
const ESTIMATE_EVERY = 2000;

export interface ModelRequest {
  /** As in "openai" or "anthropic.messages". */
  provider: string;
  model: string;
  /** Only its size is used. */
  prompt: unknown;
  /** Tells this call from others that may run beside it, such as the ids of the tool calls that it follows. */
  input?: unknown;
  /** Its text is not for the caller, as the JSON of a structured answer is not. */
  isPrivate?: boolean;
}

export interface Usage {
  /** It includes `cachedInput`. */
  input?: number;
  cachedInput?: number;
  output?: number;
}

/** How an answer ended. "cut" is a stream that stopped without saying why, and is retried. */
export interface Finish {
  reason: "stop" | "tool-calls" | "length" | "content-filter" | "cut" | (string & {});
  usage: Usage;
  responseId?: string;
  responseModel?: string;
}

/** Thrown for a provider's error in the middle of a stream, which is worth another attempt. */
export class AnswerCut extends Error {
  override name = "AnswerCut";
}

/** The model calls of one loop. */
export class ModelSteps {
  readonly #task: TaskContext;
  readonly #settings: LoopSettings;
  /** The text so far needs a break before that of the next call. */
  #needsBreak = false;

  constructor(task: TaskContext, settings: LoopSettings) {
    this.#task = task;
    this.#settings = settings;
  }

  /** `work` makes the call, reports to `answer`, and must call its `finish`. It resolves to what is to be recorded. */
  async call<Value>(request: ModelRequest, work: (answer: Answer) => Promise<Value>): Promise<Value> {
    const { provider, model, input } = request;
    const { retries, backoff, callTimeout: timeout } = this.#settings;
    const attributes = {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider.split(".")[0],
      "gen_ai.request.model": model,
      "gen_ai.conversation.id": this.#task.contextId,
    };
    const span = { name: `chat ${model}`, kind: "client", attributes } as const;
    const needsBreak = this.#needsBreak;
    const attemptCall = async (attempt: StepAttempt): Promise<{ value: unknown; needsBreak: boolean }> => {
      const answer = new Answer(this.#task, this.#settings, request, attempt, needsBreak);
      try {
        return { value: await work(answer), needsBreak: answer.needsBreak };
      } catch (error) {
        await answer.failed(error);
        throw error;
      }
    };
    const recorded = await this.#task.step("model", attemptCall, {
      input,
      retries,
      backoff,
      timeout,
      retryIf: isTransient,
      span,
    });
    this.#needsBreak = recorded.needsBreak;
    return recorded.value as Value;
  }
}

/** One attempt of a model call. */
export class Answer {
  needsBreak: boolean;
  readonly #task: TaskContext;
  readonly #settings: LoopSettings;
  readonly #request: ModelRequest;
  readonly #attempt: StepAttempt;
  readonly #inputTokens: number;
  #hasText = false;
  #length = 0;
  #estimatedAt = 0;
  #isCharged = false;

  constructor(
    task: TaskContext,
    settings: LoopSettings,
    request: ModelRequest,
    attempt: StepAttempt,
    needsBreak: boolean,
  ) {
    this.#task = task;
    this.#settings = settings;
    this.#request = request;
    this.#attempt = attempt;
    this.needsBreak = needsBreak;
    this.#inputTokens = estimateTokens(request.prompt);
    void this.#charge({}, true);
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  async text(delta: string): Promise<void> {
    this.count(delta);
    if (delta === "" || this.#request.isPrivate) return;
    const lead = !this.#hasText && this.needsBreak && /^\S/.test(delta) ? "\n\n" : "";
    this.#hasText = true;
    this.needsBreak = /\S$/.test(delta);
    await this.show(lead + delta);
  }

  async reasoning(delta: string): Promise<void> {
    this.count(delta);
    if (this.#settings.show.reasoning) await this.#attempt.write("reasoning", delta);
  }

  /** For other content that is meant for the caller, such as an image. */
  async show(content: Content): Promise<void> {
    const { artifact } = this.#settings;
    if (artifact !== false) await this.#attempt.write(artifact, content);
  }

  /** For output that is not shown, such as a tool's arguments. */
  count(delta: string): void {
    this.#length += delta.length;
    if (this.#length - this.#estimatedAt < ESTIMATE_EVERY) return;
    this.#estimatedAt = this.#length;
    void this.#charge({}, true);
  }

  /** Throws unless the answer is whole. */
  async finish({ reason, usage, responseId, responseModel }: Finish): Promise<void> {
    this.signal.throwIfAborted();
    if (reason === "cut") throw new AnswerCut("The model's answer broke off.");
    this.#attempt.annotate({
      "gen_ai.response.id": responseId,
      "gen_ai.response.model": responseModel,
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.usage.input_tokens": usage.input,
      "gen_ai.usage.output_tokens": usage.output,
      "gen_ai.usage.cache_read.input_tokens": usage.cachedInput,
    });
    await this.#charge(usage);
    if (reason === "length") throw new Failed("The model's answer was cut off at its limit of output tokens.");
    if (reason === "content-filter") throw new Failed("The model's provider filtered or refused the answer.");
    if (reason !== "stop" && reason !== "tool-calls")
      throw new Failed(`The model stopped early, with the reason ${quote(reason)}.`);
  }

  /** A request that was refused costs nothing. Any other is estimated. */
  async failed(error: unknown): Promise<void> {
    const mayHaveRun = this.#length > 0 || error instanceof AnswerCut || this.signal.aborted;
    if (!this.#isCharged) await this.#charge(mayHaveRun ? {} : { input: 0, output: 0 });
  }

  /** What `usage` lacks is estimated. */
  #charge(
    { input = this.#inputTokens, cachedInput = 0, output = tokensInText(this.#length) }: Usage,
    estimate = false,
  ): Promise<void> {
    this.#isCharged ||= !estimate;
    const prices = this.#settings.pricesOf(this.#request.model);
    const perMillion =
      prices &&
      (input - cachedInput) * prices.input +
        cachedInput * (prices.cachedInput ?? prices.input) +
        output * prices.output;
    return this.#task.cost({
      tokens: input + output,
      amount: perMillion && perMillion / 1e6,
      currency: prices?.currency,
      estimate,
    });
  }
}

function isTransient(error: unknown): boolean {
  if (error instanceof AnswerCut || error instanceof TimeoutError) return true;
  if (!isObject(error)) return false;
  const status = error.statusCode ?? error.status;
  if (typeof status === "number" && status >= 400) return status >= 500 || [408, 409, 429].includes(status);
  const isOfNetwork = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|ENOTFOUND|E(HOST|NET)UNREACH|UND_ERR_)/.test(
    String(error.code),
  );
  return error.isRetryable === true || isOfNetwork || (error.cause !== error && isTransient(error.cause));
}
