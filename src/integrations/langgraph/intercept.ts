/**
 * A node keeps its models and tools in closures, and LangChain's callbacks can only watch them. So their base classes
 * are wrapped, once. Outside a graph that Errand runs, each wrapper only calls the original.
 */
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { LLMResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredTool } from "@langchain/core/tools";
import { scope } from "./calls.ts";
import { core, deserialize } from "./framework.ts";
import { modelJob } from "./model-call.ts";
import { readToolResult, type ToolFunction, toolJob } from "./tool-call.ts";

let isDone = false;

export function interceptCalls(): void {
  if (isDone) return;
  isDone = true;
  interceptModels(core.BaseChatModel.prototype);
  interceptTools(core.StructuredTool.prototype);

  const caller = core.AsyncCaller.prototype as unknown as {
    callWithRetries(retries: number, ...rest: unknown[]): unknown;
  };
  const { callWithRetries } = caller;
  caller.callWithRetries = function (retries, ...rest) {
    return callWithRetries.call(this, scope.getStore()?.isStep ? 0 : retries, ...rest);
  };
}

function interceptModels(prototype: BaseChatModel): void {
  const { generate, _streamIterator: stream } = prototype;
  prototype.generate = async function (prompts, given, callbacks): Promise<LLMResult> {
    const { submit, placeOf } = scope.getStore() ?? {};
    if (!submit || !placeOf) return generate.call(this, prompts, given, callbacks);
    const options: RunnableConfig = core.ensureConfig(
      Array.isArray(given) ? ({ stop: given } as RunnableConfig) : given,
    );
    options.callbacks ??= callbacks;
    const results = await Promise.all(
      prompts.map(async (prompt) => {
        const messages = prompt.map(core.coerceMessageLikeToMessage);
        const job = modelJob(placeOf, this, messages, options, (changed) => generate.call(this, [messages], changed));
        return deserialize<LLMResult>(await submit(job));
      }),
    );
    return { generations: results.flatMap(({ generations }) => generations), llmOutput: results[0]?.llmOutput };
  };
  // The node gets an answer only once it is recorded, and so as one chunk.
  prototype._streamIterator = async function* (input, options) {
    if (scope.getStore()?.submit) yield await this.invoke(input, options);
    else yield* stream.call(this, input, options);
  };
}

/** Only the tool's own function is recorded. LangChain still checks the arguments and formats the result. */
function interceptTools(prototype: StructuredTool): void {
  const { call } = prototype;
  prototype.call = function (this: StructuredTool, ...given: Parameters<typeof call>) {
    const { submit, placeOf } = scope.getStore() ?? {};
    if (!submit || !placeOf) return call.apply(this, given);
    const own = (this as unknown as { _call: ToolFunction })._call.bind(this);
    const recorded: ToolFunction = async (input, manager, config) =>
      readToolResult(
        await submit(toolJob(placeOf, this.name, input, config, (changed) => own(input, manager, changed))),
      );
    const standIn = new Proxy(this, {
      get: (tool, key) =>
        key === "_call" ? recorded : key === "toJSON" ? () => tool.toJSON() : Reflect.get(tool, key),
    });
    return scope.run({ submit, placeOf, isIntercepted: true }, () => call.apply(standIn, given));
  } as typeof call;
}
