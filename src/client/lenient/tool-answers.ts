/** An agent of Google's ADK pauses on a tool call, and takes only that tool's response as the answer. */

import { readParts } from "../../protocol/content.ts";
import { yesOrNo } from "../../protocol/decisions.ts";
import { isObject, type Json } from "../../protocol/json.ts";
import { toolPartType } from "../../protocol/thoughts.ts";
import type { Part, TaskStatus } from "../../protocol/types.ts";

interface PendingCall {
  id: string;
  name: string;
}

export const CONFIRMATION = "adk_request_confirmation";

/** The tool calls in the parts of a question. */
export function pendingCalls(question: readonly Part[]): PendingCall[] {
  return question.flatMap((part) => {
    if (toolPartType(part) !== "function_call" || !isObject(part.data)) return [];
    const { id, name } = part.data;
    return typeof id === "string" && typeof name === "string" ? { id, name } : [];
  });
}

export function toolResponse({ id, name }: PendingCall, response: Json): Part {
  return { data: { id, name, response }, metadata: { adk_type: "function_response" } };
}

/** Wraps a plain answer as the response of the one call that is pending. Any other answer is left as it is. */
export function asToolResponse(status: TaskStatus, parts: Part[]): Part[] {
  const [call, ...others] = pendingCalls(status.message?.parts ?? []);
  const { text, data, files } = readParts(parts);
  if (!call || others.length > 0 || parts.length > 1 || files.length > 0 || parts.some(toolPartType)) return parts;
  if (isObject(data)) return [toolResponse(call, data)];
  if (call.name !== CONFIRMATION) return [toolResponse(call, { result: data ?? text })];
  const confirmed = yesOrNo(text);
  return confirmed === undefined ? parts : [toolResponse(call, { confirmed })];
}
