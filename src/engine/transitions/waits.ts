/**
 * Transitions for timers and questions. A deadline or an answer only marks a wait as settled and makes the task ready.
 * The runner then writes the journal entry, so only the runner decides the journal's order.
 */

import { isInterrupted } from "../../protocol/states.ts";
import type { Message, Part } from "../../protocol/types.ts";
import type { Question } from "../records/wait.ts";
import { isQuestion, WAIT_INDEX } from "../records/wait.ts";
import type { Transaction } from "../transaction.ts";
import { reportAsked, reportWaited } from "./audit.ts";
import { showHeldChild } from "./children.ts";
import { currentQuestion, openQuestions, requestFor } from "./open-questions.ts";
import { setStatus } from "./status.ts";

/** A stream ends at the first pause, so the questions of children that start together are gathered for this long. */
const GATHER_MS = 1000;

/** It ends the wait that the operation had before. */
export function openTimer(tx: Transaction, key: string, ms: number, attempts?: number): void {
  endWait(tx, key);
  tx.task.waits.set(key, { kind: "timer", since: tx.now, until: tx.now + ms, attempts });
}

export function openQuestion({ task }: Transaction, key: string, question: Omit<Question, "revision">): void {
  task.waits.set(key, { ...question, revision: 0 });
}

export function endWait(tx: Transaction, key: string): void {
  const wait = tx.task.waits.get(key);
  if (!wait) return;
  reportWaited(tx, key, wait);
  tx.task.waits.delete(key);
}

/** Changes a question's wording, and drops any answer or credential that was given for the old one. */
export function replaceQuestion(tx: Transaction, key: string, question: Omit<Question, "revision">): void {
  const old = tx.task.waits.get(key);
  if (!isQuestion(old)) return;
  if (old.provided) tx.observations.push({ kind: "secretReleased", name: old.id });
  reportWaited(tx, key, { ...old, answer: undefined, provided: undefined });
  tx.task.waits.set(key, { ...question, revision: old.revision + 1 });
}

/** Reopens a question whose answer was not acceptable. Its id and its deadline stay. */
export function askAgain({ task }: Transaction, key: string, preface: Part[], self: true | undefined): void {
  const question = task.waits.get(key);
  if (!isQuestion(question)) return;
  Object.assign(question, { answer: undefined, settledAt: undefined, preface, self, revision: question.revision + 1 });
}

/** Settles a question that the agent has withdrawn, in the same way as a timeout. */
export function withdraw({ task, now }: Transaction, key: string): void {
  const question = task.waits.get(key);
  if (question) question.settledAt ??= now;
}

/** Updates a waiting task's status to show its open questions. `answer` is the message that changed them, if any. */
export function showQuestions(tx: Transaction, answer?: Message): void {
  const questions = openQuestions(tx.task);
  tx.task.gatherUntil = questions.length > 0 && !answer && !isInterrupted(tx.state) ? gatherUntil(tx) : undefined;
  if (tx.task.gatherUntil !== undefined) return;
  for (const question of questions) {
    if (question.stored.shownAt !== undefined) continue;
    question.stored.shownAt = tx.now;
    reportAsked(tx, question);
    if (!question.child) nextNotice(tx, question.stored);
  }
  if (questions.length === 0) {
    if (answer || isInterrupted(tx.state)) setStatus(tx, "TASK_STATE_WORKING", { answer });
    // A question or a progress message may have replaced the status that shows a held child.
    showHeldChild(tx);
    return;
  }
  const { state, ...request } = requestFor(questions);
  if (answer || tx.task.status.message?.messageId !== request.messageId) setStatus(tx, state, { ...request, answer });
}

function gatherUntil({ task, now }: Transaction): number | undefined {
  const starting = task.children.tagged("starting").find(([, { openedAt }]) => openedAt + GATHER_MS > now)?.[1];
  return starting && Math.min(task.gatherUntil ?? Infinity, starting.openedAt + GATHER_MS);
}

export function expireWaits(tx: Transaction): void {
  const { task, now } = tx;
  let settled = false;
  const escalated = new Set<Question | undefined>();
  for (const [, wait] of task.waits.due(now)) {
    const due = isQuestion(wait) ? (wait.shownAt ?? Infinity) + wait.timeout : (WAIT_INDEX.dueAt(wait) ?? now);
    if (due <= now) {
      // Use the due time, not `now`, so that after an outage waits still end in the right order.
      wait.settledAt = due;
      settled = true;
    } else if (isQuestion(wait) && escalate(wait, now)) {
      escalated.add(wait);
      // A deploy may have added a `notify` since the question was shown, and only the code knows.
      if (wait.kind !== "auth") wait.notice ??= { round: 1 };
      nextNotice(tx, wait);
    } else if (isQuestion(wait) && wait.notice) {
      sendNotice(tx, wait, { ...wait.notice, retryAt: undefined });
    }
  }
  const gathered = (task.gatherUntil ?? Infinity) <= now;
  if (gathered) task.gatherUntil = undefined;
  if (settled) wake(tx);
  else if (gathered && task.readyAt === undefined && task.held === undefined) showQuestions(tx);
  else if (isInterrupted(tx.state) && escalated.has(currentQuestion(task))) showQuestions(tx);
}

/** Returns whether an escalation was due. */
function escalate(question: Question, now: number): boolean {
  const waited = now - (question.shownAt ?? Infinity);
  const due = question.escalations.filter(({ after }) => after <= waited);
  if (due.length === 0) return false;
  question.escalations = question.escalations.slice(due.length);
  for (const { parts, queue = question.queue } of due) Object.assign(question, { preface: parts, queue });
  question.revision++;
  return true;
}

function nextNotice(tx: Transaction, question: Question): void {
  if (question.notice) sendNotice(tx, question, { round: question.notice.round + 1 });
}

/** Has the task run its `notify`. Its status stays, so the question can be answered meanwhile. */
function sendNotice({ task, now }: Transaction, question: Question, notice: NonNullable<Question["notice"]>): void {
  question.notice = { ...notice, isDue: true };
  if (task.held === undefined) task.readyAt ??= now;
}

/** Makes the task ready for a runner, unless it is held. */
export function wake(tx: Transaction, answer?: Message): void {
  if (tx.task.held !== undefined) return;
  tx.task.readyAt ??= tx.now;
  if (answer || tx.state !== "TASK_STATE_WORKING") setStatus(tx, "TASK_STATE_WORKING", { answer });
}
