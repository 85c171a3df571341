/** Wraps a model so that each call is a step. The call streams, and the framework gets it whole once it is recorded. */
import type { AgentOutputItem, Model, ModelProvider, ModelRequest, ModelResponse } from "@openai/agents";
import { Failed } from "../../protocol/errors.ts";
import type { Loop } from "./loop.ts";
import { readAnswer, textIn } from "./model-stream.ts";
import { sdk } from "./sdk.ts";

export function durableProvider(loop: Loop): ModelProvider {
  return { getModel: async (name) => durableModel(await loop.modelProvider.getModel(name), loop, nameOf(name)) };
}

export function durableModel(model: Model, loop: Loop, name: string = nameOf(model)): Model {
  const getResponse = async (request: ModelRequest): Promise<ModelResponse> => {
    await loop.hooksDone;
    const { isGuarded } = loop;
    const isPrivate = isGuarded || request.outputType !== "text";
    const prompt = [request.systemInstructions, request.input, request.tools];
    const { systemInstructions: content, input } = request;
    const messages = (): unknown[] => [content ? { role: "system", content } : [], input].flat();
    const settings = [request.modelSettings, request.outputType, request.handoffs];
    const { id, usage, output } = await loop.models
      .call(
        { provider: "openai", model: name, prompt, settings, messages, input: { call: ++loop.modelCalls }, isPrivate },
        (answer) => readAnswer(model.getStreamedResponse(forAttempt(request, answer.signal)), answer, isGuarded),
      )
      .catch((error: unknown) => loop.tools.end(error));
    const items = output as AgentOutputItem[];
    if (!isPrivate) loop.lastShown = textIn(output) || loop.lastShown;
    loop.isAnswerShown = !isPrivate && items.every(({ type }) => type !== "function_call");
    return { responseId: id, usage: new sdk.Usage(usage), output: items };
  };
  return {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    getResponse,
    getStreamedResponse() {
      throw new Failed("A durable model cannot be used in a streamed run.");
    },
  };
}

/** The flag is how the framework turns off the OpenAI client's own retries, which would multiply the step's. */
function forAttempt(request: ModelRequest, signal: AbortSignal): ModelRequest {
  const { _internal } = request as { _internal?: object };
  return { ...request, signal, _internal: { ..._internal, runnerManagedRetry: true } } as ModelRequest;
}

/** For prices and spans. The interface of a model has no name, but that of the Responses API keeps one in `_model`. */
export function nameOf(model: Model | string | undefined): string {
  if (typeof model !== "object") return model || sdk.getDefaultModel();
  return "_model" in model && typeof model._model === "string" ? model._model : model.constructor.name;
}
