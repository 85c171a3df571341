/** Handles a caller's message to a task that has asked a question. */

import { type Caller, isSameCaller } from "../../protocol/caller.ts";
import { decisionIn } from "../../protocol/decisions.ts";
import { RELAY_SCOPE } from "../../protocol/delegation.ts";
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { type JsonObject, quote } from "../../protocol/json.ts";
import { declines } from "../../protocol/questions.ts";
import { isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import type { Message } from "../../protocol/types.ts";
import type { Actor, AuditEntry } from "../records/audit.ts";
import type { Child } from "../records/child.ts";
import type { TaskRecord } from "../records/task.ts";
import type { RequestDetails } from "../records/wait.ts";
import type { Transaction } from "../transaction.ts";
import { actorOf, withoutLink } from "./audit.ts";
import { queueAnswer } from "./children.ts";
import { type OpenQuestion, shownQuestions } from "./open-questions.ts";
import { isRequester } from "./requesters.ts";
import { setStatus } from "./status.ts";
import { showQuestions, wake } from "./waits.ts";

/** The question that the message names, or else the first. */
export function questionFor(task: TaskRecord, { metadata }: Message): OpenQuestion | undefined {
  const shown = answerableQuestions(task);
  return shown.find(({ id }) => id === metadata?.questionId) ?? shown[0];
}

/** A held task takes an answer only to the question that its status names. */
export function answerableQuestions(task: TaskRecord): OpenQuestion[] {
  const shown = shownQuestions(task);
  return task.held === undefined ? shown : shown.filter(({ id }) => id === task.status.message?.metadata?.questionId);
}

/** Where an answer comes from. `relayedFrom` has been verified. */
interface Answerer {
  by: Caller & Actor;
  relayedFrom?: string;
  request: RequestDetails;
}

/** Stores an answer that may be a credential as a secret, and returns a masked copy to use everywhere else. */
export type Seal = (tx: Transaction, answer: Sealed) => Sealed & { secret: string };

export interface Sealed {
  message: Message;
  request: RequestDetails;
}

/** Accepts the message as the answer to an open question, or throws an error that says why it cannot. */
export function answer(
  tx: Transaction,
  seal: Seal,
  given: Message,
  { by, relayedFrom, request: details }: Answerer,
): void {
  const { task, now } = tx;
  const question = checkedQuestion(tx, given);
  const { scope } = question;
  const byRequester = (scope !== undefined && isRequester(task, by, relayedFrom)) || undefined;
  if (byRequester && !question.self) throw needsSecondPerson(task, by);
  const known = (one: Caller): boolean => isSameCaller(one, by) && one.scopes[0] === scope;
  if (
    scope !== undefined &&
    !by.operator &&
    !by.link &&
    !isSameCaller(task.caller, by) &&
    !task.deciders?.some(known)
  ) {
    task.deciders = [...(task.deciders ?? []), { ...by, scopes: [scope] }];
  }
  tx.audit(answerEntry(question, given, actorOf(by), relayedFrom));
  const real = { message: { ...given, contextId: task.contextId }, request: details, secret: undefined };
  const mayBeCredential = question.kind === "auth" && !given.parts.every(declines);
  const { message, request, secret } = mayBeCredential ? seal(tx, real) : real;
  if (!question.child) {
    const stored = { message, by, relayedFrom, request: question.stored.wording && request, byRequester, secret };
    Object.assign(question.stored, { answer: stored, settledAt: now });
    if (task.held === undefined) wake(tx, message);
    else stayHeld(tx, message);
    return;
  }
  queueAnswer(tx, question.child, question.stored, {
    parts: message.parts,
    metadata: metadataFor(question.child, message),
    secret,
    by: relayedFrom ?? by.subject,
    scope,
  });
  if (task.held !== undefined) stayHeld(tx, message);
  else if (task.readyAt === undefined) showQuestions(tx, message);
  else setStatus(tx, "TASK_STATE_WORKING", { answer: message });
}

function stayHeld(tx: Transaction, answer: Message): void {
  setStatus(tx, "TASK_STATE_WORKING", {
    parts: tx.task.status.message?.parts,
    messageMetadata: { held: true },
    answer,
  });
}

/** Throws unless the task can take this message at all. */
export function checkOpen({ task, state }: Transaction, message: Message): void {
  if (message.contextId !== undefined && message.contextId !== task.contextId) {
    const description = `is not the task's, which is ${quote(task.contextId)}; send that one, or none`;
    throw invalidParams({ field: "message.contextId", description });
  }
  if (!isTerminal(state)) return;
  const why = `The task has ended as ${stateName(state)} and takes no more messages. Send one without a taskId to start another.`;
  throw new A2AError("UNSUPPORTED_OPERATION", why, { metadata: { taskId: task.id } });
}

/** The metadata that a stand-in passes down. The skill is already fixed, and the child has its own question id. */
export function metadataFor({ standIn }: Child, { metadata }: Message): JsonObject | undefined {
  const { skillId: _, questionId: __, ...rest } = metadata ?? {};
  return standIn && rest;
}

function needsSecondPerson({ id: taskId, chain, caller }: TaskRecord, by: Caller): A2AError {
  const relay = chain?.parent && isSameCaller(caller, by);
  const fix = relay
    ? `To pass down another person's answer, a parent or a gateway needs the scope "${RELAY_SCOPE}".`
    : "Have someone else with its scope answer, or cancel the task. An agent can allow this with self: true.";
  const message = `This question needs a second person, and the task is your own request. ${fix}`;
  return new A2AError("PERMISSION_DENIED", message, { metadata: { taskId } });
}

function answerEntry(
  { id, kind, stored, child }: OpenQuestion,
  message: Message,
  by: Actor,
  relayedFrom?: string,
): AuditEntry {
  const about = child
    ? { name: stored.about.name, from: stored.from, parts: withoutLink(kind, stored.parts) }
    : { name: stored.name, parts: [...(stored.preface ?? []), ...stored.parts] };
  const approved = kind === "approve" ? decisionIn(message.parts) : undefined;
  // An executor or a remote agent may receive its credential in a message, so the answer is not logged.
  const kept = kind === "auth" && !message.parts.every(declines) ? [] : message.parts;
  const { messageId } = message;
  return { kind: "answered", by, relayedFrom, messageId, question: { id, kind, ...about }, answer: kept, approved };
}

function checkedQuestion(tx: Transaction, message: Message): OpenQuestion {
  const { task, now, state } = tx;
  const refusal = (why: string): A2AError =>
    new A2AError("UNSUPPORTED_OPERATION", why, { metadata: { taskId: task.id } });
  checkOpen(tx, message);
  const question = questionFor(task, message);
  if (!question && task.held !== undefined)
    throw refusal("The task is held, and takes no message until an operator has let it go on.");
  if (!question) {
    throw refusal(
      `The task is ${stateName(state)} and has asked nothing. Wait until it is input-required, or cancel it.`,
    );
  }
  // Another branch has woken the task since it asked. The question is still open, and can be answered by its id.
  if (!isInterrupted(state) && task.held === undefined && message.metadata?.questionId === undefined) {
    const fix = `To answer its open question meanwhile, set metadata.questionId to ${quote(question.id)}.`;
    throw refusal(`The task is ${stateName(state)}. ${fix}`);
  }
  if ((message.metadata?.questionId ?? question.id) !== question.id) {
    const description = `does not name the open question, which is ${quote(question.id)}; read the task and answer that one`;
    throw invalidParams({ field: "message.metadata.questionId", description });
  }
  const own = question.child ? question.child.deadline : (question.stored.shownAt ?? now) + question.stored.timeout;
  const deadline = Math.min(own, task.deadline ?? Infinity);
  if (deadline <= now) throw refusal(`The answer came too late: its deadline was ${new Date(deadline).toISOString()}.`);
  // Any other message might hold the credential, which would then stay in the history.
  if (question.url !== undefined && !message.parts.every(declines)) {
    throw refusal(
      `The task waits for a credential, which no message may carry. Give it at ${question.url}, or send "no" to decline.`,
    );
  }
  return question;
}
