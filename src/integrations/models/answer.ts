import type { Content, StepAttempt, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { compact, isObject, quote } from "../../protocol/json.ts";
import { MODEL_CALL, type ModelCall } from "../../protocol/model-calls.ts";
import type { LoopSettings } from "./options.ts";
import { cut, excerptOf, MAX_TEXT_LENGTH } from "./prompt-excerpt.ts";
import { withBreak } from "./text-lane.ts";
import { estimateTokens, tokensInText } from "./tokens.ts";

/** The estimate of a running call is stored again after this many more characters. */
const ESTIMATE_EVERY = 2000;

export interface ModelRequest {
  /** As in "openai" or "anthropic.messages". */
  provider: string;
  model: string;
  /** Its size gives the estimate, and the operator sees its latest messages. */
  prompt: unknown;
  /** For the operator, if `prompt` is not a list of messages with a `role` and a `content`. */
  messages?: () => unknown[];
  /** What else decides the answer, such as the tools. A recording is stale if this or the prompt has changed. */
  settings?: unknown;
  /** Tells this call from others that may run beside it, such as the ids of the tool calls that it follows. */
  input?: unknown;
  /** Its text is not for the caller, as the JSON of a structured answer is not. */
  isPrivate?: boolean;
  /** Used in place of a missing `input` while another call is running. For example, a hash of the user's message. */
  fingerprint?: () => string;
  /** Another call is streaming, so this one's text is shown whole, afterwards. */
  isHeldBack?: boolean;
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

/** One attempt of a model call. */
export class Answer {
  needsBreak: boolean;
  heldBack = "";
  /** What the provider has reported, once the answer is finished. */
  usage: Usage | undefined;
  readonly #task: TaskContext;
  readonly #settings: LoopSettings;
  readonly #request: ModelRequest;
  readonly #attempt: StepAttempt;
  readonly #inputTokens: number;
  readonly #call: ModelCall;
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
    const { provider, model, prompt, messages } = request;
    this.#call = { provider, model, ...excerptOf(messages?.() ?? prompt) };
    Object.assign(attempt, { [MODEL_CALL]: this.#call });
    void this.#charge({}, true);
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  async text(delta: string): Promise<void> {
    this.count(delta);
    const { text = "" } = this.#call;
    if (text.length <= MAX_TEXT_LENGTH) this.#call.text = cut(text + delta);
    if (this.#request.isHeldBack) this.heldBack += delta;
    if (delta === "" || this.#request.isPrivate || this.#request.isHeldBack) return;
    const shown = withBreak(!this.#hasText && this.needsBreak, delta);
    this.#hasText = true;
    this.needsBreak = /\S$/.test(delta);
    await this.show(shown);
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
    Object.assign(this.#call, { finishReason: reason, tokens: usage });
    this.usage = compact(usage);
    await this.#charge(usage);
    if (reason === "length") throw new Failed("The model's answer was cut off at its limit of output tokens.");
    if (reason === "content-filter") throw new Failed("The model's provider filtered or refused the answer.");
    if (reason !== "stop" && reason !== "tool-calls")
      throw new Failed(`The model stopped early, with the reason ${quote(reason)}.`);
  }

  /** A request that was refused costs nothing. Any other is estimated. */
  async failed(error: unknown): Promise<void> {
    const mayHaveRun = this.#length > 0 || error instanceof AnswerCut || this.signal.aborted || wasReset(error);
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
    const [tokens, amount] = [input + output, perMillion && perMillion / 1e6];
    this.#call.cost = { tokens, ...(prices && { [prices.currency]: amount ?? 0 }) };
    return this.#task.cost({ tokens, amount, currency: prices?.currency, estimate });
  }
}

/** The connection broke after the request had been sent. */
function wasReset(error: unknown): boolean {
  if (!isObject(error)) return false;
  return /^(ECONNRESET|UND_ERR_SOCKET)$/.test(String(error.code)) || (error.cause !== error && wasReset(error.cause));
}
