/** A model call as a step: its text streams to the caller, its tokens are counted, and it is retried durably. */
import type { StepAttempt, TaskContext } from "../../index.ts";
import { Failed, TimeoutError } from "../../protocol/errors.ts";
import { compact, isObject } from "../../protocol/json.ts";
import { Answer, AnswerCut, type ModelRequest, type Usage } from "./answer.ts";
import { callModel, digestOfRequest } from "./model-tap.ts";
import type { LoopSettings } from "./options.ts";
import { TextLane, withBreak } from "./text-lane.ts";

interface Recorded {
  value: unknown;
  needsBreak: boolean;
  heldBack: string;
  /** Lets a case that is saved from the task replay this call. */
  call?: { model: string; digest?: string; usage?: Usage };
}

/** The model calls of one loop. */
export class ModelSteps {
  readonly #task: TaskContext;
  readonly #settings: LoopSettings;
  readonly #lane: TextLane;

  constructor(task: TaskContext, settings: LoopSettings) {
    this.#task = task;
    this.#settings = settings;
    this.#lane = TextLane.of(task, settings.artifact);
  }

  /** `work` makes the call, reports to `answer`, and must call its `finish`. It resolves to what is to be recorded. */
  async call<Value>(request: ModelRequest, work: (answer: Answer) => Promise<Value>): Promise<Value> {
    const lane = this.#lane;
    const { artifact } = this.#settings;
    // Beside another call, one with no input could get that call's answer if a deploy changed their order.
    const input = request.input ?? (lane.calls > 0 ? request.fingerprint?.() : undefined);
    const step = (isHeldBack: boolean): Promise<Recorded> => this.#step({ ...request, input, isHeldBack }, work);
    const isShown = artifact !== false && !request.isPrivate;
    lane.calls++;
    const called = isShown && lane.isFree ? lane.take(() => step(false)) : step(isShown);
    const { value, heldBack } = await called.finally(() => lane.calls--);
    if (heldBack && artifact !== false) {
      await lane.take(() => {
        const text = withBreak(lane.needsBreak, heldBack);
        lane.needsBreak = /\S$/.test(heldBack);
        return this.#task.step("show text", ({ write }) => write(artifact, text));
      });
    }
    return value as Value;
  }

  async #step(request: ModelRequest, work: (answer: Answer) => Promise<unknown>): Promise<Recorded> {
    const { provider, model, input } = request;
    const { retries, backoff, callTimeout: timeout, concurrency, rate } = this.#settings;
    const attributes = {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider.split(".")[0],
      "gen_ai.request.model": model,
      "gen_ai.conversation.id": this.#task.contextId,
    };
    const span = { name: `chat ${model}`, kind: "client", attributes } as const;
    const lane = this.#lane;
    const { needsBreak } = lane;
    const attemptCall = async (attempt: StepAttempt): Promise<Recorded> => {
      const answer = new Answer(this.#task, this.#settings, request, attempt, needsBreak);
      try {
        const digest = digestOfRequest(request);
        const value = await callModel(request, answer, work);
        const call = compact({ model, digest, usage: answer.usage });
        return { value, needsBreak: answer.needsBreak, heldBack: answer.heldBack, call };
      } catch (error) {
        await answer.failed(error);
        throw error;
      }
    };
    const streams = !request.isPrivate && !request.isHeldBack;
    const recorded = await this.#task
      .step("model", attemptCall, {
        input,
        retries,
        backoff,
        timeout,
        concurrency,
        rate,
        retryIf: isTransient,
        span,
      })
      .catch((error: unknown) => {
        // The code may go on to another model, after what this one had written.
        if (streams && (error instanceof Failed || (error as Error).name === "AnswerCut")) lane.needsBreak = true;
        throw error;
      });
    if (streams) lane.needsBreak = recorded.needsBreak;
    return recorded;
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
