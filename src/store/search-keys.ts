/** The column values by which an operator finds a task. This is part of the stored format. */

import { hash } from "node:crypto";
import type { TaskRecord } from "../engine/records/task.ts";
import { traceIdOf } from "../telemetry/trace-context.ts";

const MAX_CAUSE_LENGTH = 300;
/** A word with a digit in it, such as an id or an amount. An HTTP status is kept, because it tells causes apart. */
const VARIABLE = /(?<!\b(?:HTTP|status|code):? )(?<![\w-])[\w-]*\d[\w-]*/gi;
/** An email address, and all of a URL but its host. */
const ADDRESS = /[\w.+-]+@[\w.-]+|(?<=:\/\/[^\s/]+\/)\S+/g;
const REFERENCE = /(?<=reference )[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

/** In place of a status's hash: the task has several such ids, or one that its status lacks, so a search reads it. */
export const UNLISTED = 0;

/** A 53-bit hash that ignores letter case. It is not SHA-256, because every new task pays for it. */
export function idHash(id: string): number {
  const text = id.toLowerCase();
  let low = 0x811c9dc5;
  let high = 0x41c6ce57;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at) ^ (low >>> 15), 0x5f356495);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** The hashes of its message's, request's, trace's and parent's ids, which never change. */
export function originHashes({ messageId, chain }: TaskRecord): (number | null)[] {
  const traceId = chain?.traceparent && traceIdOf({ traceparent: chain.traceparent });
  return [messageId, chain?.requestId, traceId, chain?.parent?.taskId].map((id) => (id ? idHash(id) : null));
}

/** The hash of the id that its status names: an open question's, or an error's reference, which may be a child's. */
export function statusHash({ status: { state, message }, answerBy }: TaskRecord): number | null {
  const { questionId, questions } = message?.metadata ?? {};
  if (Array.isArray(questions) && questions.length > 1) return UNLISTED;
  if (typeof questionId === "string") return idHash(questionId);
  if (answerBy !== undefined) return UNLISTED;
  if (state !== "TASK_STATE_FAILED" && state !== "TASK_STATE_REJECTED") return null;
  const [reference, second] = new Set(message?.parts.flatMap(({ text }) => text?.match(REFERENCE) ?? []));
  return second ? UNLISTED : reference ? idHash(reference) : null;
}

/** Why the task failed: what its agent threw, or else its status message. */
export function causeOf({ status, cause }: TaskRecord): string | undefined {
  if (status.state !== "TASK_STATE_FAILED") return undefined;
  return cause ?? status.message?.parts.find(({ text }) => text)?.text ?? "No reason was given.";
}

/** The same for an agent's failures whose causes differ only in ids, numbers and addresses. */
export function causeKey(task: TaskRecord): string | undefined {
  const cause = causeOf(task)?.slice(0, MAX_CAUSE_LENGTH).replace(ADDRESS, "#").replace(VARIABLE, "#");
  return cause === undefined ? undefined : hash("sha256", `${task.agent} ${cause}`).slice(0, 16);
}

/** Its parent, if that is in this store. Any other parent is only what the caller claims. */
export function localParentId({ chain }: TaskRecord): string | undefined {
  return chain?.delegationId === undefined ? undefined : chain.parent?.taskId;
}
