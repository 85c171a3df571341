/** What the chat shows of a task. These functions are pure, so a reload shows what the stream did. */

import { isCorrection } from "../../../client/corrections.ts";
import { readParts } from "../../../protocol/content.ts";
import type { Result } from "../../../protocol/result.ts";
import { isHeld, isInterrupted, isTerminal, stateName } from "../../../protocol/states.ts";
import { withoutUnreadNote } from "../../../protocol/steering.ts";
import type { Message, Task, TaskStatus } from "../../../protocol/types.ts";
import { artifactParts, shownOf } from "./artifacts.ts";
import { type A2AChatMetadata, noteOf, type Shown } from "./metadata.ts";
import { type KeyedPart, toChatParts, withKeys } from "./parts.ts";
import { openQuestionId, questionParts } from "./questions.ts";

/** The stretch of a task between two of the chat's answers. */
interface Section {
  from: Shown;
  /** The history within it. */
  messages: Message[];
  /** The chat's answer that ended it. The task's last section has none. */
  answer?: Message;
}

/** One assistant's message, and the user's message before it. An approval response does not start a new one. */
export interface Turn {
  id: string;
  prompt?: Message;
  parts: KeyedPart[];
}

/** A resumed stream replaces the saved message that has its id, so the id must follow from the task. */
export function turnId(taskId: string, answerId?: string): string {
  return answerId === undefined ? taskId : `${taskId}:${answerId}`;
}

export function turnsOf(task: Task): Turn[] {
  const history = [...(task.history ?? [])];
  let turn: Turn = { id: turnId(task.id), parts: [] };
  if (history[0]?.role === "ROLE_USER" && !noteOf(history[0])?.shown) turn.prompt = history.shift();
  const turns = [turn];
  let section: Section = { from: [], messages: [] };
  for (const [index, message] of history.entries()) {
    const note = noteOf(message);
    if (!note?.shown) {
      section.messages.push(message);
      continue;
    }
    const parts = sectionParts(task, { ...section, answer: message });
    turn.parts.push(...parts.map(({ key, part }) => ({ key: `${index}/${key}`, part })));
    section = { from: note.shown, messages: [] };
    if (note.id === undefined) continue;
    turn = { id: turnId(task.id, message.messageId), prompt: message, parts: [] };
    turns.push(turn);
  }
  turn.parts.push(...sectionParts(task, section));
  return turns;
}

export function sectionParts(task: Task, { from, messages, answer }: Section): KeyedPart[] {
  // The chat sends no corrections. Another client's are not shown, and above all not as answers.
  const { status } = withoutUnreadNote(task);
  const content = artifactParts(task, from, noteOf(answer)?.shown);
  const open = !answer && isInterrupted(status.state) ? status.message : undefined;
  const past = messages.filter((message) => message.messageId !== open?.messageId && !isCorrection(message));
  const lastQuestion = answer && past.at(-1)?.role === "ROLE_AGENT" ? past.pop() : undefined;
  const parts = [...closedQuestions(past), ...content];
  if (lastQuestion) parts.push(...questionParts(lastQuestion, answer));
  if (answer) return latestOfEach(parts);
  if (open) parts.push(...questionParts(open, "open"));
  if (status.state === "TASK_STATE_COMPLETED" && content.every(({ part }) => part.type === "reasoning")) {
    // Some agents answer in a status message, and make no artifact.
    const last = status.message ?? past.find((one) => one === past.at(-1) && isRemark(one));
    parts.push(...withKeys("last words", toChatParts(last?.parts ?? [])));
  }
  const notice = problemOf(status) ?? (status.state === "TASK_STATE_AUTH_REQUIRED" && "Waiting for authorization.");
  if (notice) parts.push({ key: "notice", part: { type: "text", text: notice } });
  return latestOfEach(parts);
}

/** An approval that was put several times, as at an escalation, is shown once. */
function latestOfEach(parts: KeyedPart[]): KeyedPart[] {
  const latest = new Map(parts.map((one) => [one.key, one]));
  return parts.filter((one) => latest.get(one.key) === one);
}

/** Questions that ran out, or that were answered elsewhere. Progress that an agent keeps in its history is left out. */
function closedQuestions(messages: Message[]): KeyedPart[] {
  return messages.flatMap((message, index) => {
    if (message.role === "ROLE_USER") {
      return withKeys(`answer/${message.messageId}`, [{ type: "data-answer", data: message.parts }]);
    }
    const next = messages[index + 1];
    const answer = next?.role === "ROLE_USER" ? next : undefined;
    return answer || !isRemark(message) ? questionParts(message, answer) : [];
  });
}

function isRemark({ role, metadata }: Message): boolean {
  return role === "ROLE_AGENT" && metadata?.questionId === undefined;
}

/** Why the task has no whole answer, if it has ended without one or is held. */
export function problemOf(status: TaskStatus): string | undefined {
  const { state, message } = status;
  const { text } = readParts(message?.parts ?? []);
  if (isHeld(status)) return text || "The task is held for an operator.";
  if (!isTerminal(state) || state === "TASK_STATE_COMPLETED") return undefined;
  const ending = state === "TASK_STATE_FAILED" ? "failed" : `was ${stateName(state)}`;
  return `The task ${ending}. ${text}`.trim();
}

export function metadataOf(task: Task, chatId: string): A2AChatMetadata {
  const { id: taskId, contextId, status } = task;
  const state = isHeld(status) ? "held" : (stateName(status.state) as Result["state"]);
  const questionId = openQuestionId(status);
  return {
    a2a: {
      taskId,
      ...(contextId && contextId !== chatId && { contextId }),
      state,
      progress: state === "working" || state === "submitted" ? readParts(status.message?.parts ?? []).text : "",
      question: questionId === undefined ? null : { id: questionId, shown: shownOf(task) },
    },
  };
}
