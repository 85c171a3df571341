/** Records or replays the model calls of one run of a case. */
import { AsyncLocalStorage } from "node:async_hooks";
import { toTypedRecord } from "../../engine/recordable.ts";
import { decodeTyped } from "../../engine/records/typed-value.ts";
import type { Answer, ModelRequest } from "../../integrations/models/answer.ts";
import { describeRequest, digestOfRequest, type ModelWork, setModelTap } from "../../integrations/models/model-tap.ts";
import type { Mask } from "../../operator/case-secrets.ts";
import { Failed } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { describeError } from "../../telemetry/log.ts";
import { firstDifference } from "./prompt-difference.ts";
import type { RecordedCall } from "./recordings.ts";

export type ModelMode = "live" | "record" | "replay";

/** The `model` of a check's call. */
const CHECK = "(check)";
const current = new AsyncLocalStorage<Recorder>();

export class Recorder {
  readonly #made: RecordedCall[] = [];
  readonly #mode: ModelMode;
  readonly #mask: Mask;
  readonly #ignored: RegExp[];
  readonly #unused: RecordedCall[];
  /** By the request's digest, so that a successful retry clears its fault. */
  readonly #faults = new Map<string | undefined, string>();

  constructor(mode: ModelMode, recorded: readonly RecordedCall[], mask: Mask, ignored: readonly RegExp[] = []) {
    this.#mode = mode;
    this.#unused = [...recorded];
    this.#mask = mask;
    this.#ignored = ignored.map((pattern) => new RegExp(pattern, `${pattern.flags}g`));
  }

  /** The calls that were recorded. They are masked together, because one may name a secret that another only repeats. */
  get calls(): RecordedCall[] {
    return this.#mask(this.#made);
  }

  /** Why the run could not be replayed or recorded. It is kept here because the agent may catch the error. */
  get fault(): string | undefined {
    return [...this.#faults.values()][0];
  }

  /** Records or replays the model calls that `work` makes. */
  during<Value>(work: () => Promise<Value>): Promise<Value> {
    if (this.#mode === "live") return work();
    setModelTap((request, answer, call) => {
      const recorder = current.getStore();
      if (!recorder) throw new Failed("A model was called outside a case, so it cannot be recorded or replayed.");
      return recorder.#call(request, call, answer);
    });
    return current.run(this, work);
  }

  async forCheck<Value>(prompt: Json, call: () => Promise<Value>): Promise<Value> {
    if (this.#mode === "live") return call();
    return (await this.#call({ provider: CHECK, model: CHECK, prompt }, call)) as Value;
  }

  #call(request: ModelRequest, work: ModelWork, answer?: Answer): Promise<unknown> {
    return this.#mode === "record" ? this.#record(request, work, answer) : this.#replay(request, answer);
  }

  async #record(request: ModelRequest, work: ModelWork, answer?: Answer): Promise<unknown> {
    const digest = digestOfRequest(request);
    const call: RecordedCall = { model: request.model, request: describeRequest(request), output: [] };
    const keep = (): void => {
      this.#made.push(JSON.parse(JSON.stringify(call)));
      this.#faults.delete(digest);
    };
    if (answer) copyInto(call, answer);
    this.#faults.set(
      digest,
      `Not recorded: ${nameOf(request)} had not ended. If the run timed out, raise its timeout.`,
    );
    try {
      const value = await work(answer as Answer);
      call.value = toTypedRecord(value, "The answer", DEFAULT_LIMITS);
      keep();
      return value;
    } catch (error) {
      // An answer that was too long or was filtered fails in the same way when it is replayed.
      if (call.finish && !["stop", "tool-calls", "cut"].includes(call.finish.reason)) keep();
      else this.#faults.set(digest, `Not recorded: ${nameOf(request)} failed: ${describeError(error).message}`);
      throw error;
    }
  }

  async #replay(request: ModelRequest, answer?: Answer): Promise<unknown> {
    const [digest, asked] = [digestOfRequest(request), this.#comparable(describeRequest(request))];
    const differenceTo = (call: RecordedCall): string | undefined => {
      if (call.request !== undefined) return firstDifference(this.#comparable(call.request), asked);
      return call.digest === digest ? undefined : "its model, prompt or tools differ from those of the saved task";
    };
    const at = this.#unused.findIndex((call) => differenceTo(call) === undefined);
    const [call] = at < 0 ? [] : this.#unused.splice(at, 1);
    if (!call) {
      const next = this.#unused.find(({ model }) => (model === CHECK) === (request.model === CHECK));
      const why = next
        ? `The recording is stale, as ${nameOf(request)} has changed: ${differenceTo(next)}.`
        : `There is no recording of ${nameOf(request)}.`;
      const fault = `${why} If that is intended, run with --record.`;
      this.#faults.set(digest, fault);
      throw new Failed(fault);
    }
    for (const output of call.output) {
      if ("text" in output) await answer?.text(output.text);
      else if ("reasoning" in output) await answer?.reasoning(output.reasoning);
      else await answer?.show(output.show);
    }
    await answer?.finish(call.finish ?? { reason: "stop", usage: {} });
    // The framework may change what it is given, and another run replays the same call.
    return decodeTyped(structuredClone(call.value));
  }

  #comparable(request: Json): Json {
    const without = (text: string): string =>
      this.#ignored.reduce((rest, pattern) => rest.replace(pattern, "<ignored>"), text);
    return JSON.parse(JSON.stringify(this.#mask(request)), (_key, value: unknown) =>
      typeof value === "string" ? without(value) : value,
    );
  }
}

function nameOf({ model }: ModelRequest): string {
  return model === CHECK ? "a check's call" : `a call of ${model}`;
}

/** Records each call of the answer's methods. Pieces of text are joined, so that a secret is found even if it came in several. */
function copyInto(call: RecordedCall, answer: Answer): void {
  const { text, reasoning, show, finish } = answer;
  let isInText = false;
  const add = (kind: "text" | "reasoning", delta: string): void => {
    const last = call.output.at(-1) as Record<string, string> | undefined;
    if (last && kind in last) last[kind] += delta;
    else if (delta !== "") call.output.push(kind === "text" ? { text: delta } : { reasoning: delta });
  };
  answer.text = (delta) => {
    add("text", delta);
    // `text` calls `show` before its first await.
    isInText = true;
    const shown = text.call(answer, delta);
    isInText = false;
    return shown;
  };
  answer.reasoning = (delta) => {
    add("reasoning", delta);
    return reasoning.call(answer, delta);
  };
  answer.show = (content) => {
    if (!isInText) call.output.push({ show: content });
    return show.call(answer, content);
  };
  answer.finish = (given) => {
    call.finish = { reason: given.reason, usage: given.usage };
    return finish.call(answer, given);
  };
}
