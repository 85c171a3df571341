/** Makes one call of a chat model, and reports its text, its tokens and its ending. */
import type { CallbackHandlerMethods } from "@langchain/core/callbacks/base";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { AIMessage, AIMessageChunk, BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import { isObject } from "../../protocol/json.ts";
import { type Answer, AnswerCut, type Finish } from "../models/answer.ts";
import { estimateTokens } from "../models/tokens.ts";
import { type ModelJob, type PlaceOf, scope } from "./calls.ts";
import { core, hashOf, serialize } from "./framework.ts";

/** These always say why an answer ended, so one without a reason broke off. */
const GIVES_REASON = /^(openai|azure|anthropic)/;

const REASONS: [RegExp, Finish["reason"]][] = [
  [/^(stop|end_turn|stop_sequence|completed?|eos(_token)?)$/, "stop"],
  [/^(tool_calls?|tool_use|function_call)$/, "tool-calls"],
  [/length|^max_.*tokens$|context_window/, "length"],
  [/filter|refusal|safety|guardrail|recitation|blocklist|prohibited/, "content-filter"],
  [/^(in_progress|failed|error)$/, "cut"],
];

export function modelJob(
  placeOf: PlaceOf,
  model: BaseChatModel,
  messages: BaseMessage[],
  options: RunnableConfig,
  generate: (options: RunnableConfig) => Promise<LLMResult>,
): ModelJob {
  const { ls_provider: provider = model._llmType(), ls_model_name: name = model._llmType() } =
    model.getLsParams(options);
  const prompt = messages.map((message) => [message.type, message.content, (message as AIMessage).tool_calls]);
  const storage = core.AsyncLocalStorageProviderSingleton.getInstance();
  const ambient: unknown = storage.getStore();
  const place = placeOf(options);
  const isPrivate = isHidden(model, options);

  const run: ModelJob["run"] = async (answer, { isStep }) => {
    const listener = new Listener(answer, !isPrivate);
    const changed = { ...core.mergeConfigs(options, { callbacks: [listener] }), signal: answer.signal };
    const calling: Promise<LLMResult> = storage.run(ambient, () =>
      scope.run({ isIntercepted: true, isStep }, () => generate(changed)),
    );
    const { generations, llmOutput } = await calling.catch((cause: Error) => {
      const isCut = listener.hasBegun || /timeout|timed out|empty response/i.test(`${cause.name} ${cause.message}`);
      throw isCut && !("status" in cause && cause.status)
        ? new AnswerCut("The model's answer broke off.", { cause })
        : cause;
    });
    const choices = (generations[0] as ChatGeneration[]).map(({ text, message, generationInfo }) => ({
      text,
      message,
      generationInfo,
    }));
    const first = choices[0];
    if (!first) throw new AnswerCut("The model gave no answer.");
    const { text } = first.message;
    // A model that does not stream gives its text only now.
    if (text.startsWith(listener.text)) await answer.text(text.slice(listener.text.length));
    await answer.finish(finishOf(first, provider));
    return { result: await serialize({ generations: [choices], llmOutput }), text };
  };
  return {
    call: {
      kind: "model",
      ...place,
      name,
      provider,
      isPrivate,
      tokens: estimateTokens(prompt),
      fingerprint: hashOf([name, prompt]),
    },
    prompt,
    settings: settingsOf(model, options),
    run,
  };
}

function settingsOf(model: BaseChatModel, options: RunnableConfig): object {
  const { defaultOptions, temperature } = model as { defaultOptions?: RunnableConfig; temperature?: number };
  const all: Record<string, unknown> = { ...defaultOptions, ...options };
  return { tools: all.tools, toolChoice: all.tool_choice, responseFormat: all.response_format, temperature };
}

/** Structured output is not text for the caller, and "nostream" is LangGraph's tag for a call that is not to be shown. */
function isHidden(model: BaseChatModel, options: RunnableConfig): boolean {
  // ChatOpenAI keeps the options of withConfig in itself.
  const { defaultOptions } = model as { defaultOptions?: RunnableConfig };
  const all: RunnableConfig & Record<string, unknown> = { ...defaultOptions, ...options };
  const tags = [model.tags, defaultOptions?.tags, options.tags].flat();
  const isJson = isObject(all.response_format) && all.response_format.type !== "text";
  return (
    isJson || !!all.ls_structured_output_format || tags.includes("nostream") || tags.includes("langsmith:nostream")
  );
}

class Listener implements CallbackHandlerMethods {
  readonly name = "errand_model";
  /** Makes `invoke` stream. */
  readonly lc_prefer_streaming: boolean;
  readonly awaitHandlers = true;
  readonly raiseError = true;
  hasBegun = false;
  text = "";
  readonly #answer: Answer;

  constructor(answer: Answer, wantsStream: boolean) {
    this.lc_prefer_streaming = wantsStream;
    this.#answer = answer;
  }

  handleLLMNewToken: CallbackHandlerMethods["handleLLMNewToken"] = async (token, at, _run, _parent, _tags, fields) => {
    this.hasBegun = true;
    if (at?.completion) return;
    const message = (fields?.chunk as { message?: AIMessageChunk } | undefined)?.message;
    for (const block of message?.contentBlocks ?? [])
      if (block.type === "reasoning" && block.reasoning) await this.#answer.reasoning(block.reasoning);
    for (const { args } of message?.tool_call_chunks ?? []) this.#answer.count(args ?? "");
    const text = message?.text ?? token;
    this.text += text;
    await this.#answer.text(text);
  };
}

function finishOf({ message, generationInfo }: ChatGeneration, provider: string): Finish {
  const reported: Record<string, unknown> = {
    ...message.additional_kwargs,
    ...generationInfo,
    ...message.response_metadata,
  };
  const incomplete = isObject(reported.incomplete_details) ? reported.incomplete_details.reason : undefined;
  const given = [
    incomplete,
    reported.finish_reason,
    reported.stop_reason,
    reported.finishReason,
    reported.stopReason,
    reported.done_reason,
    reported.status,
  ]
    .find((one): one is string => typeof one === "string" && one !== "")
    ?.toLowerCase();
  const defaultReason = GIVES_REASON.test(provider) ? "cut" : "stop";
  const reason = given === undefined ? defaultReason : (REASONS.find(([pattern]) => pattern.test(given))?.[1] ?? given);
  const usage = (message as AIMessage).usage_metadata;
  const responseModel = reported.model_name ?? reported.model;
  return {
    reason: reported.refusal ? "content-filter" : reason,
    usage: {
      input: usage?.input_tokens,
      cachedInput: usage?.input_token_details?.cache_read,
      output: usage?.output_tokens,
    },
    responseId: message.id,
    responseModel: typeof responseModel === "string" ? responseModel : undefined,
  };
}
