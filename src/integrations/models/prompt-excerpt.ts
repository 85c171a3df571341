/** The part of a prompt that the operator sees. Keeping all of it for each call would make a chat grow quadratically. */
import { isObject } from "../../protocol/json.ts";
import type { ModelCall } from "../../protocol/model-calls.ts";

const MAX_MESSAGES = 8;
export const MAX_TEXT_LENGTH = 2000;

export function excerptOf(prompt: unknown): Pick<ModelCall, "messages" | "earlierMessages"> {
  const all = [prompt].flat().filter((message) => message != null);
  const from = Math.max(all.findLastIndex(isAnswer) + 1, all.length - MAX_MESSAGES);
  const messages = all.slice(from).map((message) => ({ role: roleOf(message), content: contentOf(message) }));
  return { messages, earlierMessages: from };
}

function roleOf(message: unknown): string {
  const role = isObject(message) ? (message.role ?? message.type) : undefined;
  return typeof role === "string" ? role : "prompt";
}

function isAnswer(message: unknown): boolean {
  return ["assistant", "ai", "function_call"].includes(roleOf(message));
}

function contentOf(message: unknown): string {
  const content = isObject(message) ? (message.content ?? message.output ?? message) : message;
  let text = "";
  for (const part of [content].flat()) {
    if (text.length > MAX_TEXT_LENGTH) break;
    text += `${text && "\n"}${textOf(part)}`;
  }
  return cut(text);
}

function textOf(part: unknown): string {
  if (typeof part === "string") return cut(part);
  if (isObject(part) && typeof part.text === "string") return cut(part.text);
  if (isObject(part) && /file|image|audio/.test(String(part.type))) return `[${part.type}]`;
  try {
    return JSON.stringify(part, (_key, inner: unknown) => (typeof inner === "string" ? cut(inner) : inner)) ?? "";
  } catch {
    return "[not JSON]";
  }
}

export function cut(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Surrogate}$/u, "")}…` : text;
}
