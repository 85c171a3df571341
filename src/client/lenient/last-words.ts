/** Finds the answer, the question or the reason of a task whose status has no text. */

import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { answersIn, hasContent } from "../../protocol/thoughts.ts";
import type { Message, Task } from "../../protocol/types.ts";
import { lastQuestionIn, repliesIn } from "./history.ts";
import { areChunks, joinMessages } from "./message-chunks.ts";

/** How much history to ask for, because some agents send none by default. */
export const HISTORY_LENGTH = 1000;

/** Whether the task has ended or paused, and shows no answer, question or reason. */
export function isWordless({ status: { state, message }, artifacts = [] }: Task): boolean {
  if (!(isTerminal(state) || isInterrupted(state)) || hasContent(message)) return false;
  if (state === "TASK_STATE_COMPLETED") return !answersIn(artifacts).some(hasContent);
  return state !== "TASK_STATE_CANCELED";
}

/** The last thing that was said in these messages, which may be in chunks. */
export function lastSaid(messages: readonly Message[]): Message | undefined {
  const said = messages.filter(hasContent);
  const firstChunk = said.findIndex((message, at) => said[at + 1] && areChunks(message, said[at + 1] as Message));
  const last = said.at(-1);
  if (firstChunk < 0 || !last) return last;
  // With one id for all chunks, the id says where the text begins.
  const sameId = said.filter(({ messageId }) => messageId === last.messageId);
  if (sameId.length > 1 && last.messageId !== "") return joinMessages(sameId);
  let start = firstChunk;
  // A first word may itself be in pieces.
  while (/^\S*[\p{L}\p{N}]$/u.test(said[start - 1]?.parts.at(-1)?.text?.slice(0, 100) ?? "")) start--;
  return joinMessages(said.slice(start));
}

/** What a caller saw while it followed the task. */
interface Followed {
  /** The messages of its `working` statuses. */
  progress?: readonly Message[];
  /** The progress came in a stream that lasted to the task's end. A poll may miss the last message. */
  hasLastProgress?: boolean;
  /** Tells whether a message was a question. Without it, that is guessed from the history. */
  wasAsked?: (message: Message) => boolean;
}

/**
 * Gives a task that has no text the agent's last message as its status message. That comes from its history, or from
 * its progress, which can be an answer but not a reason to fail. A question that it has asked is neither.
 */
export function withLastWords(task: Task, { progress = [], hasLastProgress, wasAsked }: Followed = {}): Task {
  if (!isWordless(task)) return task;
  const { status, history = [] } = task;
  if (isInterrupted(status.state)) {
    // A task may still show its pause just after an answer. With no id, the timestamp tells one pause from the next.
    const question = lastSaid(
      repliesIn(history.slice(0, history.findLastIndex(({ role }) => role !== "ROLE_USER") + 1)),
    );
    return question ? { ...task, status: { ...status, message: { ...question, messageId: "" } } } : task;
  }
  const replies = repliesIn(history);
  const stored = lastSaid(replies.slice((wasAsked ? replies.findLastIndex(wasAsked) : lastQuestionIn(history)) + 1));
  const endsWithProgress = progress.some(({ messageId }) => messageId === (history.at(-1)?.messageId ?? ""));
  const streamed = hasLastProgress ? lastSaid(progress) : undefined;
  const fallback = status.state === "TASK_STATE_COMPLETED" ? (streamed ?? stored) : undefined;
  const message = (!endsWithProgress && stored) || fallback;
  return message ? { ...task, status: { ...status, message } } : task;
}
