/** A model whose replies come from a function, so that a tool loop runs with no provider and no key. */

import { setTimeout as delay } from "node:timers/promises";
import type { LanguageModel } from "ai";
import { ErrandError } from "../../protocol/errors.ts";
import { estimateTokens } from "../models/tokens.ts";
import type { CallOptions, Generated, StreamPart } from "./sdk.ts";

export interface ScriptedPrompt {
  /** The text of the user's last message. */
  text: string;
  /** Set when the last message is a tool's result. `ok` is false if the tool failed or was declined. */
  result?: { tool: string; ok: boolean; output: unknown };
}

export interface ScriptedReply {
  text?: string;
  /** The tool to call. Without one, the loop ends. @example { tool: "refund", input: { euros: 10 } } */
  call?: { tool: string; input: object };
}

export type Script = (prompt: ScriptedPrompt) => ScriptedReply;

/**
 * A model for `fromAiSdk` and `durable` that follows a script. It streams one word every `wordMs` milliseconds.
 *
 * @example
 * ```ts
 * const model = scriptedModel(({ result }) => (result ? { text: "Done." } : { call: { tool: "refund", input: { euros: 10 } } }));
 * ```
 */
export function scriptedModel(
  script: Script,
  { wordMs = 0 }: { wordMs?: number } = {},
): Extract<LanguageModel, { specificationVersion: "v3" }> {
  if (typeof script !== "function")
    throw new ErrandError("INVALID_OPTIONS", "scriptedModel needs a function: ({ text, result }) => ({ text, call }).");
  return {
    specificationVersion: "v3",
    provider: "errand",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: async (options) => generate(script, options),
    doStream: async (options) => ({
      stream: ReadableStream.from(streamOf(generate(script, options), wordMs, options.abortSignal)),
    }),
  };
}

function readPrompt({ prompt }: CallOptions): ScriptedPrompt {
  const said = prompt.findLast((message) => message.role === "user")?.content ?? [];
  const text = said.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const last = prompt.at(-1);
  const found = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined;
  if (!found) return { text };
  const { toolName, output } = found;
  const ok = !/^(error-|execution-denied)/.test(output.type);
  return { text, result: { tool: toolName, ok, output: "value" in output ? output.value : output.reason } };
}

function generate(script: Script, options: CallOptions): Generated {
  const { text, call } = script(readPrompt(options));
  const content: Generated["content"] = text ? [{ type: "text", text }] : [];
  if (call) {
    const input = JSON.stringify(call.input);
    content.push({ type: "tool-call", toolCallId: crypto.randomUUID(), toolName: call.tool, input });
  }
  const [input, output] = [estimateTokens(options.prompt), estimateTokens([text, call])];
  return {
    content,
    warnings: [],
    finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
    usage: {
      inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: output, text: output, reasoning: 0 },
    },
  };
}

async function* streamOf(reply: Generated, wordMs: number, signal?: AbortSignal): AsyncGenerator<StreamPart> {
  for (const part of reply.content) {
    if (part.type === "tool-call") yield part;
    if (part.type !== "text") continue;
    yield { type: "text-start", id: "text" };
    for (const delta of part.text.split(/(?= )/)) {
      await delay(wordMs, undefined, { signal });
      yield { type: "text-delta", id: "text", delta };
    }
    yield { type: "text-end", id: "text" };
  }
  yield { type: "finish", finishReason: reply.finishReason, usage: reply.usage };
}
