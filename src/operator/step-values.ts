/** Prepares a step's stored values for the operator: readable, masked, and cut. */

import { maskedJson } from "../engine/masked-json.ts";
import type { RecordedError } from "../engine/records/journal.ts";
import { jsonOf, readableJson } from "../engine/records/readable-json.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import { isObject, type Json } from "../protocol/json.ts";
import type { ModelCall } from "../protocol/model-calls.ts";
import type { RowValue, StepView } from "./step-views.ts";

const PIECE_LENGTH = 32 * 1024;
const MAX_TOOL_CALLS = 20;
const MAX_TEXT_LENGTH = 2001;

export function inputOf(json: string | undefined): Pick<StepView, "input" | "inputExcerpt"> {
  if (json === undefined) return {};
  const text = masked(json);
  const input = parsed(text);
  return input === undefined ? { inputExcerpt: text } : { input };
}

export function resultOf(stored: Json | undefined, offset = 0): Pick<StepView, "result" | "resultExcerpt"> {
  return pieceOf(readableJson(stored), offset);
}

/** A value that is decoded already. A large one is cut. */
export function shownValue(value: unknown): RowValue {
  const { result, resultExcerpt } = pieceOf(
    jsonOf(value) ?? (value === undefined ? undefined : '"[a value with a cycle]"'),
    0,
  );
  return resultExcerpt ? { excerpt: `${resultExcerpt.text}…` } : { value: result };
}

function pieceOf(json: string | undefined, offset: number): Pick<StepView, "result" | "resultExcerpt"> {
  if (json === undefined) return {};
  // The whole text is masked, so that no offset can split a secret.
  const text = masked(json);
  const result = text.length <= PIECE_LENGTH && offset === 0 ? parsed(text) : undefined;
  if (result !== undefined) return { result };
  const end = offset + PIECE_LENGTH;
  const next = end < text.length ? end : undefined;
  return { resultExcerpt: { text: text.slice(offset, end), length: text.length, next } };
}

/** The journal has an error as the code gets it, so less is masked there. */
export function errorOf({ name, message, code, fields }: RecordedError, hidesContent: boolean): StepView["error"] {
  const shown = hidesContent || !fields ? undefined : parsed(masked(JSON.stringify(fields)));
  return { name, message: masked(message), code, fields: isObject(shown) ? shown : undefined };
}

export function modelCallOf(call: ModelCall, hidesContent: boolean): ModelCall {
  if (hidesContent) return { ...call, messages: undefined, earlierMessages: undefined, text: undefined };
  return call;
}

/** Finds them in a recorded answer of the AI SDK, the OpenAI Agents SDK or LangGraph. */
export function toolCallsIn(stored: Json | undefined): StepView["toolCalls"] {
  const calls = new Map<unknown, { name: string; input: string }>();
  const visit = (node: unknown, field: string): void => {
    if (calls.size >= MAX_TOOL_CALLS) return;
    if (typeof node === "string" && field === "result") visit(parsed(node), "");
    else if (Array.isArray(node)) for (const item of node) visit(item, field);
    if (!isObject(node)) return;
    const name = node.toolName ?? node.name;
    const isCall = node.type === "tool-call" || node.type === "function_call" || field === "tool_calls";
    if (isCall && typeof name === "string") {
      const given = node.input ?? node.arguments ?? node.args ?? {};
      const input = maskedJson(typeof given === "string" ? given : JSON.stringify(given), MAX_TEXT_LENGTH);
      calls.set(node.toolCallId ?? node.callId ?? node.id ?? node, { name, input });
    } else for (const [key, inner] of Object.entries(node)) visit(inner, key);
  };
  visit(parsed(readableJson(stored) ?? ""), "");
  return [...calls.values()];
}

function masked(json: string): string {
  return withLinksHidden(maskedJson(json, Infinity));
}

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
