/** A task's questions as chat parts: an approval is a tool part, and any other question is plain content. */

import type { DynamicToolUIPart } from "ai";
import { readParts } from "../../../protocol/content.ts";
import { decisionIn } from "../../../protocol/decisions.ts";
import { type Question, questionsOf } from "../../../protocol/questions.ts";
import { isInterrupted } from "../../../protocol/states.ts";
import type { Message, TaskStatus } from "../../../protocol/types.ts";
import { type KeyedPart, toChatParts, withKeys } from "./parts.ts";
import { activityOf, approvalId } from "./tool-parts.ts";

/** Of several questions the chat shows the first. The next one comes after its answer. */
function firstQuestion(message: Message | undefined): Question {
  return questionsOf({ state: "TASK_STATE_INPUT_REQUIRED", message })[0] ?? { parts: [] };
}

/** Identifies the open question. Where an agent gives no `questionId`, its message's id serves. */
export function openQuestionId({ state, message }: TaskStatus): string | undefined {
  return isInterrupted(state) ? (firstQuestion(message).id ?? message?.messageId ?? "") : undefined;
}

/** Whether the agent gave this `questionId`. Such an agent refuses an answer to a question that has closed. */
export function hasQuestionId(message: Message | undefined, id: string): boolean {
  return message?.role === "ROLE_AGENT" && firstQuestion(message).id === id;
}

/** `answer` is "open" while the task waits for it, and undefined if the question closed without one. */
export function questionParts(asked: Message, answer: Message | "open" | undefined): KeyedPart[] {
  const { id, kind, name = "approval", parts } = firstQuestion(asked);
  if (kind !== "approve" || id === undefined) return withKeys(`question/${asked.messageId}`, toChatParts(parts));

  const call = parts.map(activityOf).find(Boolean);
  const { text, data } = readParts(parts);
  const tool = {
    type: "dynamic-tool",
    toolCallId: call?.id ?? id,
    toolName: call?.name ?? name,
    title: text,
    input: call ? (call.input ?? {}) : { question: text, ...(data !== undefined && { data }) },
    providerExecuted: true,
  } as const;
  const approved = answer === "open" ? undefined : decisionOf(answer, id);
  const approval = { id: approvalId(id, asked.messageId) };
  let part: DynamicToolUIPart;
  if (answer === "open") part = { ...tool, state: "approval-requested", approval };
  else if (approved)
    part = { ...tool, state: "output-available", output: { approved }, approval: { ...approval, approved } };
  else if (approved === false) part = { ...tool, state: "output-denied", approval: { ...approval, approved } };
  else part = { ...tool, state: "output-error", errorText: "The question closed without a yes or a no." };
  const files = toChatParts(parts).filter(({ type }) => type === "file");
  return [...withKeys(`question/${id}`, files), { key: `approval/${id}`, part }];
}

function decisionOf(answer: Message | undefined, questionId: string): boolean | undefined {
  if (!answer || (answer.metadata?.questionId ?? questionId) !== questionId) return undefined;
  return decisionIn(answer.parts);
}
