/** Converts a child's pause into questions of its parent. */

import { hash } from "node:crypto";
import { v5 as uuidFrom } from "uuid";
import { z } from "zod";
import { equalJson } from "../../client/following/reconcile.ts";
import type { Child, ChildQuestion } from "../../engine/records/child.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { queueAnswer } from "../../engine/transitions/children.ts";
import { struct } from "../../protocol/fields.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { withoutLinkSecrets } from "../../protocol/secret-links.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Task, TaskStatus } from "../../protocol/types.ts";
import { announce } from "./transitions.ts";

type Asked = Pick<ChildQuestion, "source" | "from" | "parts" | "about" | "metadata">;

/** Limits the questions that go to `onInput`, or a child that keeps asking would grow the journal without end. */
const MAX_FOR_CODE = 100;

const word = z.string().max(1024).optional().catch(undefined);
const entry = z.object({
  questionId: z.string().min(1).max(1024),
  question: z
    .object({
      kind: z.enum(["ask", "approve", "auth"]).optional().catch(undefined),
      name: word,
      deadline: word,
      queue: word,
      url: word,
      schema: struct.optional().catch(undefined),
      scope: option.scope.optional().catch(undefined),
      self: z.boolean().optional().catch(undefined),
      from: z.array(z.string().max(200)).max(64).optional().catch(undefined),
    })
    .catch({}),
  parts: z.tuple([z.int().min(0), z.int().min(0)]).optional(),
});
const entries = z.array(entry).min(1).max(1000);

/** Identifies a pause. The timestamp is a last resort, because some agents renew it at each read. */
export function pauseOf({ state, message, timestamp }: TaskStatus): string {
  return hash("sha256", JSON.stringify([state, message ? [message.messageId, message.parts] : timestamp]), "base64url");
}

/** A digest that changes when the task does. */
export function digestOf({ status, artifacts = [], metadata }: Task): string {
  const where = pauseOf(isInterrupted(status.state) ? status : { ...status, timestamp: undefined });
  return hash("sha256", JSON.stringify([where, artifacts, metadata]), "base64url");
}

/** The questions in a child's status. An Errand agent may list several. For any other, the message is the question. */
export function askedIn(status: TaskStatus, agentName: string): Asked[] {
  const wantsAuth = status.state === "TASK_STATE_AUTH_REQUIRED";
  const kind = wantsAuth ? "auth" : "ask";
  const { parts = [{ text: wantsAuth ? "It needs authorization." : "It needs more input." }], metadata } =
    status.message ?? {};
  const listed = entries.safeParse(metadata?.questions).data ?? entries.safeParse([metadata]).data;
  if (!listed) return [{ source: { pause: pauseOf(status) }, from: [agentName], parts, about: { kind } }];
  // Each part goes to at most one question. Otherwise a short message could create a huge record.
  let used = 0;
  return listed.map(({ questionId, question: { from = [], ...about }, parts: [first, end] = [0, parts.length] }) => {
    const own = parts.slice(Math.max(first, used), end);
    used = Math.max(used, end);
    return {
      source: { questionId },
      from: [agentName, ...from],
      parts: own,
      about: compact({ ...about, kind: about.kind ?? kind }),
    };
  });
}

function goesToCode(child: Child, { about }: Asked): true | undefined {
  // The parent's code acts for the task's own caller, so it cannot be the second person.
  if (!child.asksCode || about.kind === "auth" || (about.scope !== undefined && !about.self)) return undefined;
  child.putToCode = (child.putToCode ?? 0) + 1;
  return child.putToCode <= MAX_FOR_CODE || undefined;
}

/** Updates the row's questions to those that the child asks now. One with a queued answer is not asked again. */
export function mirror(tx: Transaction, child: Child, asked: readonly Asked[]): void {
  if (asked.length === 0 && child.questions.length === 0) return;
  const open = asked.filter(({ source }) => !child.answers.some((answer) => equalJson(answer.source, source)));
  const preface = child.refusal === undefined ? [] : [{ text: `The last answer was refused. ${child.refusal}` }];
  child.questions = open.map((one) => {
    const id = uuidFrom(Buffer.from(JSON.stringify(one.source)), child.id);
    const known = child.questions.find((question) => question.id === id);
    const question = {
      ...one,
      id,
      parts: [...preface, ...(child.standIn ? one.parts : withoutLinkSecrets(one.parts))],
    };
    if (known && equalJson(known, { ...known, ...question })) return known;
    return { ...(known ?? { withCode: goesToCode(child, one) }), ...question, revision: ++child.revision };
  });
  answerAsPrepared(tx, child);
  announce(tx, child);
}

/** A resumed child repeats a question that the parent's code has already handled. */
function answerAsPrepared(tx: Transaction, child: Child): void {
  const { source, parts } = child.prepared ?? {};
  const question = child.questions.find((one) => equalJson(one.source, source));
  const isSame = question && equalJson(question.parts, child.prepared?.asked);
  child.prepared = undefined;
  if (isSame && parts) queueAnswer(tx, child, question, { parts });
  else if (isSame) question.withCode = undefined;
}
