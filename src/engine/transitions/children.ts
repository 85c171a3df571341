import { v5 as uuidFrom } from "uuid";
import type { Child, ChildAnswer, ChildQuestion } from "../records/child.ts";
import type { Transaction } from "../transaction.ts";
import { setStatus } from "./status.ts";

/** Ends the current sync attempt, if any, and makes the next one due now. */
export function syncNow({ now }: Transaction, child: Child): void {
  Object.assign(child, { epoch: child.epoch + 1, dueAt: now, syncing: undefined, notified: undefined, failures: 0 });
}

/** Queues an answer, which the next sync attempt sends to the child. */
export function queueAnswer(
  tx: Transaction,
  child: Child,
  question: ChildQuestion,
  answer: Pick<ChildAnswer, "parts" | "metadata" | "secret" | "by" | "scope">,
): void {
  child.questions = child.questions.filter((other) => other !== question);
  child.answers.push({
    ...answer,
    source: question.source,
    messageId: uuidFrom(`answer ${++child.revision}`, child.id),
  });
  child.refusal = undefined;
  syncNow(tx, child);
}

/** Updates the task's status to show whether a child is held. */
export function showHeldChild(tx: Transaction): void {
  const { task } = tx;
  // A question that is being shown must stay in the status.
  if (tx.state !== "TASK_STATE_WORKING" || task.held !== undefined || task.finishedAt !== undefined) return;
  const child = task.children.tagged("held", 1)[0]?.[1];
  const shown = task.status.message?.metadata?.held === true;
  if (shown === (child !== undefined)) return;
  const text = `The task waits for ${child?.agentName ?? "an agent"}, whose task is held for an operator.`;
  setStatus(tx, "TASK_STATE_WORKING", child && { parts: [{ text }], messageMetadata: { held: true } });
}
