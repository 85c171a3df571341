/**
 * Timers and questions. Time and answers only mark a wait as settled and make the task ready. The runner turns
 * that into a journal entry, so that it alone decides the journal's order.
 */
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { compact, isObject, quote } from "../../protocol/json.ts";
import { isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import type { Message, Part } from "../../protocol/types.ts";
import { type Caller, isSameCaller, type Question } from "../../store/records.ts";
import { currentQuestion, type Draft } from "./draft.ts";

export function openTimer(draft: Draft, key: string, ms: number, attempts?: number): void {
  draft.task.waits[key] = { kind: "timer", until: draft.now + ms, attempts };
}

export function openQuestion({ task }: Draft, key: string, question: Omit<Question, "revision">): void {
  task.waits[key] = { ...question, revision: 0 };
}

/** Reopens a question whose answer would not do. Its id and its deadline stay. */
export function askAgain({ task }: Draft, key: string, preface: Part[]): void {
  const question = task.waits[key];
  if (!question || question.kind === "timer") return;
  task.waits[key] = { ...question, answer: undefined, settledAt: undefined, preface, revision: question.revision + 1 };
}

/** Ends a question that the agent no longer wants answered, as its deadline would. */
export function withdraw({ task, now }: Draft, key: string): void {
  const question = task.waits[key];
  if (question) question.settledAt ??= now;
}

export function showQuestion(draft: Draft): void {
  const question = currentQuestion(draft.task);
  if (!question) return;
  question.shownAt ??= draft.now;
  const { id, name, kind, schema, queue, scope, url, preface = [] } = question;
  const deadline = new Date(question.shownAt + question.timeout).toISOString();
  const where = url === undefined ? [] : [{ text: `Give the credential at ${url} and not in a message.` }];
  draft.setStatus(kind === "auth" ? "TASK_STATE_AUTH_REQUIRED" : "TASK_STATE_INPUT_REQUIRED", {
    parts: [...preface, ...question.parts, ...where],
    messageId: `${id}-${question.revision}`,
    messageMetadata: { questionId: id, question: compact({ name, kind, deadline, schema, queue, scope, url }) },
  });
}

export function expireWaits(draft: Draft): void {
  const { task, now } = draft;
  let settled = false;
  const escalated = new Set<Question | undefined>();
  for (const wait of Object.values(task.waits)) {
    if (wait.settledAt !== undefined) continue;
    const due = wait.kind === "timer" ? wait.until : (wait.shownAt ?? Infinity) + wait.timeout;
    if (due <= now) {
      // Not `now`: after an outage, waits still end in the order in which they fell due.
      wait.settledAt = due;
      settled = true;
    } else if (wait.kind !== "timer" && escalate(wait, now)) {
      escalated.add(wait);
    }
  }
  if (settled) wake(draft);
  else if (isInterrupted(draft.state) && escalated.has(currentQuestion(task))) showQuestion(draft);
}

function escalate(question: Question, now: number): boolean {
  const waited = now - (question.shownAt ?? Infinity);
  const due = question.escalations.filter(({ after }) => after <= waited);
  if (due.length === 0) return false;
  question.escalations = question.escalations.slice(due.length);
  for (const { parts, queue = question.queue } of due) Object.assign(question, { preface: parts, queue });
  question.revision++;
  return true;
}

export function wake(draft: Draft, answer?: Message): void {
  if (draft.task.held !== undefined) return;
  draft.task.readyAt ??= draft.now;
  if (answer || draft.state !== "TASK_STATE_WORKING") draft.setStatus("TASK_STATE_WORKING", { answer });
}

/** Takes the caller's message as the answer to the open question, or says why it cannot be one. */
export function answer(draft: Draft, message: Message, by: Caller): void {
  const { task, now, state } = draft;
  const refuse = (why: string): never => {
    throw new A2AError("UNSUPPORTED_OPERATION", why, { metadata: { taskId: task.id } });
  };
  if (message.contextId !== undefined && message.contextId !== task.contextId) {
    const description = `is not the task's, which is ${quote(task.contextId)}; send that one, or none`;
    throw invalidParams({ field: "message.contextId", description });
  }
  if (isTerminal(state)) {
    refuse(
      `The task has ended as ${stateName(state)} and takes no more messages. Send one without a taskId to start another.`,
    );
  }
  const question = task.held === undefined ? currentQuestion(task) : undefined;
  if (question?.shownAt === undefined) {
    refuse(`The task is ${stateName(state)} and has asked nothing. Wait until it is input-required, or cancel it.`);
    return;
  }
  // Another branch of the task has woken since it asked. The question's clock runs on, so it can still be answered.
  if (!isInterrupted(state) && message.metadata?.questionId === undefined) {
    const fix = `To answer its open question meanwhile, set metadata.questionId to ${quote(question.id)}.`;
    refuse(`The task is ${stateName(state)}. ${fix}`);
  }
  const named = message.metadata?.questionId ?? question.id;
  if (named !== question.id) {
    const description = `does not name the open question, which is ${quote(question.id)}; read the task and answer that one`;
    throw invalidParams({ field: "message.metadata.questionId", description });
  }
  const deadline = Math.min(question.shownAt + question.timeout, task.deadline ?? Infinity);
  if (deadline <= now) refuse(`The answer came too late: its deadline was ${new Date(deadline).toISOString()}.`);
  // Anything else might be the credential, which would then be in the history for good.
  if (question.kind === "auth" && !isDecline(message)) {
    refuse(
      `The task waits for a credential, which no message may carry. Give it at ${question.url}, or send "no" to decline.`,
    );
  }

  const { scope } = question;
  const known = (one: Caller): boolean => isSameCaller(one, by) && one.scopes[0] === scope;
  if (scope !== undefined && !isSameCaller(task.caller, by) && !task.deciders?.some(known)) {
    task.deciders = [...(task.deciders ?? []), { ...by, scopes: [scope] }];
  }
  const stored = { ...message, contextId: task.contextId };
  question.answer = { message: stored, by };
  question.settledAt = now;
  wake(draft, stored);
}

function isDecline({ parts }: Message): boolean {
  return parts.every(({ text = "", data }) =>
    isObject(data)
      ? data.approved === false && Object.keys(data).length === 1
      : /^(no|decline)[.!]?$/i.test(text.trim()),
  );
}
