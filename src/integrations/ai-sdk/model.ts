/** Wraps a model so that each call is a step. The SDK gets an answer only once it is recorded. */
import { hash } from "node:crypto";
import { Failed } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { type Answer, AnswerCut, type Finish, type ModelRequest } from "../models/answer.ts";
import type { ModelSteps } from "../models/model-steps.ts";
import type { CallOptions, Generated, Model, StreamPart } from "./sdk.ts";

export function durableModel(model: Model, steps: ModelSteps): Model {
  const { specificationVersion, provider, modelId } = model;
  const requestOf = (options: CallOptions): ModelRequest => {
    const { prompt, responseFormat, tools, toolChoice, temperature, topP, maxOutputTokens, providerOptions } = options;
    const last = prompt.at(-1);
    const after =
      last?.role === "tool" ? last.content.flatMap((part) => ("toolCallId" in part ? part.toolCallId : [])) : undefined;
    return {
      provider,
      model: modelId,
      prompt,
      settings: { responseFormat, tools, toolChoice, temperature, topP, maxOutputTokens, providerOptions },
      input: after && { after: after.sort() },
      fingerprint: () => hash("sha256", JSON.stringify(last?.content)).slice(0, 16),
      isPrivate: responseFormat?.type === "json",
    };
  };
  return {
    specificationVersion,
    provider,
    modelId,
    get supportedUrls() {
      return model.supportedUrls;
    },
    doGenerate: (options) => steps.call(requestOf(options), (answer) => generate(model, options, answer)),
    async doStream(options) {
      const parts = await steps.call(requestOf(options), (answer) => stream(model, options, answer));
      const start = (controller: ReadableStreamDefaultController<StreamPart>): void => {
        for (const part of parts) controller.enqueue(part);
        controller.close();
      };
      return { stream: new ReadableStream({ start }) };
    },
  };
}

async function generate(model: Model, options: CallOptions, answer: Answer): Promise<Generated> {
  // The request holds the whole prompt, and is left out so that the journal grows only with the answers.
  const { request: _, response, ...result } = await model.doGenerate({ ...options, abortSignal: answer.signal });
  const { id, modelId, timestamp } = response ?? {};
  for (const part of result.content) {
    if (part.type === "text") await answer.text(part.text);
    else if (part.type === "reasoning") await answer.reasoning(part.text);
    else await handleOther(part, answer);
  }
  await answer.finish({ ...finishOf(result), responseId: id, responseModel: modelId });
  refuseIfEmpty(result.content);
  return { ...result, response: { id, modelId, timestamp } };
}

/** Resolves to the parts, with each run of deltas joined. */
async function stream(model: Model, options: CallOptions, answer: Answer): Promise<StreamPart[]> {
  const { stream: source } = await model.doStream({ ...options, abortSignal: answer.signal });
  const parts: StreamPart[] = [];
  let finish: Finish = { reason: "cut", usage: {} };
  for await (const part of throwingAnswerCut(source)) {
    const last = parts.at(-1);
    if (part.type === "text-delta" || part.type === "reasoning-delta") {
      await (part.type === "text-delta" ? answer.text(part.delta) : answer.reasoning(part.delta));
      if (last?.type === part.type && last.id === part.id && !part.providerMetadata) last.delta += part.delta;
      else parts.push({ ...part });
    } else if (part.type === "tool-input-delta") {
      answer.count(part.delta);
    } else if (part.type !== "raw" && part.type !== "tool-input-start" && part.type !== "tool-input-end") {
      if (part.type === "response-metadata") finish = { ...finish, responseId: part.id, responseModel: part.modelId };
      if (part.type === "finish") finish = { ...finish, ...finishOf(part) };
      await handleOther(part, answer);
      parts.push(part);
    }
  }
  await answer.finish(finish);
  refuseIfEmpty(parts);
  return parts;
}

async function* throwingAnswerCut(source: ReadableStream<StreamPart>): AsyncGenerator<StreamPart> {
  try {
    for await (const part of source) {
      if (part.type === "error") throw part.error;
      yield part;
    }
  } catch (cause) {
    throw new AnswerCut("The model's answer broke off.", { cause });
  }
}

function refuseIfEmpty(parts: (StreamPart | Generated["content"][number])[]): void {
  const isContent = (part: (typeof parts)[number]): boolean =>
    part.type === "text" || part.type === "text-delta"
      ? /\S/.test(part.type === "text" ? part.text : part.delta)
      : part.type === "tool-call" || part.type === "file";
  if (!parts.some(isContent)) throw new Failed("The model's answer was empty.");
}

async function handleOther(part: StreamPart | Generated["content"][number], answer: Answer): Promise<void> {
  if (part.type === "tool-approval-request")
    throw new Failed(
      "A tool that the model's provider runs asks for an approval, which cannot be durable. Give the agent that tool directly.",
    );
  if (part.type !== "file") return;
  const { mediaType } = part;
  // ai 7 wraps the content in an object.
  const { data, url } = (isObject(part.data) && "type" in part.data ? part.data : { data: part.data }) as {
    data?: string | Uint8Array;
    url?: URL;
  };
  if (data === undefined) await answer.show({ url: String(url), mediaType });
  else await answer.show({ raw: typeof data === "string" ? data : Buffer.from(data).toString("base64"), mediaType });
}

function finishOf({ finishReason, usage }: Pick<Generated, "finishReason" | "usage">): Finish {
  const { unified, raw } = finishReason;
  const { inputTokens, outputTokens } = usage;
  return {
    reason: ["error", "interrupted"].includes(unified) ? "cut" : unified === "other" ? (raw ?? "cut") : unified,
    usage: { input: inputTokens.total, cachedInput: inputTokens.cacheRead, output: outputTokens.total },
  };
}
