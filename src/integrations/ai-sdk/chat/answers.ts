/** Sends a typed message or an approval response as the answer to the question that the chat shows, and to no other. */
import type { UIMessage } from "ai";
import type { Client, Message, Part, SendOptions, Task } from "../../../client/browser.ts";
import { equalJson, sameStatus } from "../../../client/following/reconcile.ts";
import { A2AError } from "../../../protocol/errors.ts";
import type { Exchange } from "./chunks.ts";
import { aboutTask, NOTE, type Note, type Shown } from "./metadata.ts";
import { toAgentParts } from "./parts.ts";
import { hasQuestionId, openQuestionId, questionParts } from "./questions.ts";
import { sectionParts, turnId } from "./task-view.ts";
import { isApprovalOf } from "./tool-parts.ts";

interface Answer {
  taskId: string;
  question: { id: string; shown: Shown };
  messageId: string;
  parts: Part[];
  /** For an approval response: the message that has the approval. */
  continued?: UIMessage;
}

export function questionClosed(): A2AError {
  const message = "The question is no longer open, so the answer was not sent. Reload to see where the task stands.";
  return new A2AError("UNSUPPORTED_OPERATION", message);
}

/** The answer that the chat's last message gives, if the agent's last message asks something. */
export function answerIn(messages: UIMessage[]): Answer | undefined {
  const last = messages.at(-1);
  const { taskId, question } = aboutTask(messages.findLast(({ role }) => role === "assistant")) ?? {};
  if (!last || taskId === undefined || !question) return undefined;
  if (last.role === "user") return { taskId, question, messageId: last.id, parts: toAgentParts(last) };
  for (const part of last.parts) {
    if (part.type !== "dynamic-tool" || part.state !== "approval-responded") continue;
    const { approved, reason } = part.approval;
    if (!isApprovalOf(question.id, part.approval)) continue;
    const parts = [{ data: { approved, ...(reason && { note: reason }) } }];
    // The same decision has the same id, so a retry is recognised.
    return { taskId, question, messageId: `${question.id}:${approved}`, parts, continued: last };
  }
  return undefined;
}

/** Resolves to nothing, and sends nothing, if the question has closed. */
export async function sendAnswer(client: Client, answer: Answer, options: SendOptions): Promise<Exchange | undefined> {
  const { taskId, question, messageId, parts, continued } = answer;
  const paused = await client.getTask({ id: taskId }, { signal: options.signal }).catch((error: unknown) => {
    if (!(error instanceof A2AError && error.code === "TASK_NOT_FOUND")) throw error;
  });
  if (!paused) return undefined;
  const history = paused.history ?? [];
  const sentAt = history.findIndex((message) => message.messageId === messageId);
  const isRetry = sentAt >= 0;
  const before = isRetry ? history.slice(0, sentAt) : history;
  const asked = [...before, paused.status.message].findLast((message) => hasQuestionId(message, question.id));
  // A question can stay open while another branch works. Then the agent decides, by the question's id.
  const mayBeOpen =
    openQuestionId(paused.status) === question.id || (asked && paused.status.state === "TASK_STATE_WORKING");
  if (isRetry ? !continued && !equalJson(history[sentAt]?.parts, parts) : !mayBeOpen) return undefined;

  const note: Note = { ...(!continued && { id: messageId }), sentAt: Date.now(), shown: question.shown };
  const metadata = { ...options.metadata, ...(asked && { questionId: question.id }), [NOTE]: note };
  const earlier = new Set([messageId, ...before.map((message) => message.messageId)]);
  const response: Message = { messageId, role: "ROLE_USER", parts };
  const decided = continued && asked ? questionParts(asked, response).slice(-1) : [];
  return {
    // The client sends nothing if the history has this message.
    following: client.stream(parts, { ...options, taskId, messageId, metadata }),
    continued,
    isUnanswered: (task: Task) => !isRetry && sameStatus(task.status, paused.status),
    view(task) {
      const messages = task.history?.filter((message) => !earlier.has(message.messageId)) ?? [];
      const parts = [...decided, ...sectionParts(task, { from: question.shown, messages })];
      return { id: continued?.id ?? turnId(taskId, messageId), parts };
    },
  };
}
