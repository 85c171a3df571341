/** A stand-in for a language model, so that the demo needs no key. It follows a script, and understands nothing. */
import { setTimeout as delay } from "node:timers/promises";
import type { CallOptions, Model, StreamPart } from "../../integrations/ai-sdk/sdk.ts";
import { estimateTokens } from "../../integrations/models/tokens.ts";
import type { Parcel } from "../parcels.ts";

interface Reply {
  text: string;
  call?: [name: string, input: object];
}

function replyTo({ prompt }: CallOptions): Reply {
  const last = prompt.at(-1);
  const [result] = last?.role === "tool" ? last.content.filter((part) => part.type === "tool-result") : [];
  if (!result) {
    const id = /PKG-\d+/i.exec(JSON.stringify(last))?.[0].toUpperCase();
    const label = "(I am a scripted model, not a real one.)";
    if (!id) return { text: `${label} Name a late parcel, such as PKG-1042, and I will trace it and offer a refund.` };
    return { text: `${label} Let me look up ${id}.`, call: ["trace", { id }] };
  }
  const { toolName, output } = result;
  if (output.type !== "json")
    return { text: toolName === "trace" ? "I cannot find that parcel." : "Very well, I have refunded nothing." };
  if (toolName === "refund") return { text: "The refund is on its way. I am sorry for the wait." };
  const { id, daysLate, cause } = output.value as unknown as Parcel;
  const euros = 5 * daysLate;
  const text = `${id} is ${daysLate} ${daysLate === 1 ? "day" : "days"} late, because ${cause}. I can refund ${euros} euros for the delay.`;
  return { text, call: ["refund", { id, euros }] };
}

async function* partsOf(options: CallOptions, wordMs: number): AsyncGenerator<StreamPart> {
  const { text, call } = replyTo(options);
  yield { type: "text-start", id: "text" };
  for (const delta of text.split(/(?= )/)) {
    await delay(wordMs, undefined, { signal: options.abortSignal });
    yield { type: "text-delta", id: "text", delta };
  }
  yield { type: "text-end", id: "text" };
  if (call)
    yield { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: call[0], input: JSON.stringify(call[1]) };
  const [input, output] = [estimateTokens(options.prompt), estimateTokens([text, call])];
  yield {
    type: "finish",
    finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
    usage: {
      inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: output, text: output, reasoning: 0 },
    },
  };
}

/** It gives a word every `wordMs`. */
export function scriptedModel(wordMs: number): Model {
  return {
    specificationVersion: "v3",
    provider: "errand",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error("The scripted model only streams.")),
    doStream: async (options) => ({ stream: ReadableStream.from(partsOf(options, wordMs)) }),
  };
}
