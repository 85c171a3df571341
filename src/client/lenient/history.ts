/** Tells an agent's questions from its result in a task's history, where A2A marks neither. */
import { readParts } from "../../protocol/content.ts";
import { hasContent, withoutThoughts } from "../../protocol/thoughts.ts";
import type { Message } from "../../protocol/types.ts";
import { isCorrection } from "../corrections.ts";
import { pendingCalls } from "./tool-answers.ts";

const QUESTION = /[?？؟][*_"')\s]{0,9}$|^please\s/i;
const SENTENCE_BREAK = /[.!]\s|[。！\n]/;

/** What the agent has added to the history since the caller's last message. Errand's own questions do not count. */
export function repliesIn(history: readonly Message[]): Message[] {
  return history
    .slice(history.findLastIndex(({ role }) => role === "ROLE_USER") + 1)
    .filter(({ metadata }) => metadata?.questionId === undefined && metadata?.questions === undefined);
}

/**
 * The index in `repliesIn(history)` of a question that has been answered, or -1. The answer need not follow it: some
 * agents leave the caller's messages out, and some store a question only after its answer.
 */
export function lastQuestionIn(history: readonly Message[]): number {
  const replies = repliesIn(history);
  const at = replies.findLastIndex(hasContent);
  const last = replies[at];
  if (!last) return -1;
  if (pendingCalls(last.parts).length > 0) return at;

  const sent = history.filter(isFromCaller).length;
  const asked = history.slice(0, history.findLastIndex(isFromCaller) + 1).filter(isQuestion).length;
  // In a history of one exchange, "It is at noon. Anything else?" is more likely the result.
  const mayBeQuestion = sent === 1 ? !SENTENCE_BREAK.test(textOf(last)) : sent === 0 || asked < sent - 1;
  if (mayBeQuestion && isQuestion(last)) return at;

  // Two messages of the caller in a row have no question between them, so that comes next.
  const isStoredLate = history.some((message, index) => isFromCaller(message) && isFromCaller(history[index + 1]));
  return isStoredLate ? 0 : -1;
}

function isFromCaller(message: Message | undefined): boolean {
  return message?.role === "ROLE_USER" && !isCorrection(message);
}

function isQuestion(message: Message): boolean {
  return message.role !== "ROLE_USER" && QUESTION.test(textOf(message));
}

function textOf(message: Message): string {
  return readParts(withoutThoughts(message).parts).text.trim();
}
