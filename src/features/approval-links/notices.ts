/** Calls a question's `notify` as a step, with a link to answer on. It adds nothing to the journal, so a deploy may add or drop it. */

import { hash } from "node:crypto";
import type { Feature, Notify } from "../../engine/feature.ts";
import { attemptOnce } from "../../engine/operations/attempts.ts";
import { retryAfterOf } from "../../engine/operations/retry-after.ts";
import type { Question } from "../../engine/records/wait.ts";
import { writeKey } from "../../engine/run/keys.ts";
import { Operation } from "../../engine/run/operation.ts";
import type { Transition } from "../../engine/transaction.ts";
import { shortened, textIn } from "../../engine/transitions/audit.ts";
import { deadlineOf } from "../../engine/transitions/open-questions.ts";
import { backoffMs } from "../../protocol/backoff.ts";
import { isObject } from "../../protocol/json.ts";
import { describeError } from "../../telemetry/log.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { linkSite, NO_PUBLIC_URL } from "../link-site.ts";

export const APPROVALS_PATH = "/approvals";

const RETRIES = 8;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 5 * 60_000;
const TIMEOUT_MS = 60_000;

declare module "../../engine/records/audit.ts" {
  interface FeatureActions {
    /** `to` is what the agent says. */
    notified: { kind: "notified"; questionId: string; name: string; to?: string; queue?: string };
  }
}

export function approvalLinks(env: FeatureEnvironment): Feature {
  return { sendNotice: (operation, question, notify) => sendNotice(env, operation, question, notify) };
}

async function sendNotice(
  env: FeatureEnvironment,
  operation: Operation,
  question: Question,
  notify: Notify | undefined,
): Promise<Transition> {
  const { run, key } = operation;
  const { id: questionId, name, queue, notice: { round = 1, failures = 0 } = {} } = question;
  const step = stepFor(operation, question, round);
  const settle =
    (retryIn?: number): Transition =>
    (tx) => {
      if (step.lastAttempt) tx.audit(step.lastAttempt);
      const stored = tx.task.waits.get(key) as Question;
      // An escalation may have come meanwhile.
      if (stored.notice?.round !== round) return;
      stored.notice = retryIn === undefined ? { round } : { round, failures: failures + 1, retryAt: tx.now + retryIn };
    };
  if (!notify) return settle();
  // As with any reminder that cannot be sent, the question stays open.
  if (round > 1 && env.ownUrl() === undefined) {
    run.redactor.log.error({ ...run.logFields, operation: step.label }, NO_PUBLIC_URL);
    return settle();
  }

  const { id: taskId } = run.task;
  const secret = await run.retryWhileUnavailable(() => env.links.secretFor(["question", taskId, questionId]));
  run.redactor.guardLink(secret);
  const notice = {
    url: `${linkSite(env, run)}${APPROVALS_PATH}/${taskId}/${questionId}/${secret}`,
    question: textIn(question.parts),
    deadline: new Date(deadlineOf(run.task, { id: questionId, kind: question.kind, stored: question })),
    queue,
    reminder: round > 1 && question.preface ? textIn(question.preface) : undefined,
  };
  try {
    const result = await attemptOnce(step, failures + 1, { timeout: TIMEOUT_MS }, ({ idempotencyKey, signal }) =>
      notify({ ...notice, idempotencyKey, signal }),
    );
    const to = recipientIn(result);
    return (tx) => {
      settle()(tx);
      tx.audit({ kind: "notified", questionId, name, to: to && shortened(run.redactor.mask(to)), queue });
    };
  } catch (error) {
    if (run.draining || run.stopped) return run.leave(key);
    const fields = { ...run.logFields, operation: step.label, attempt: failures + 1, error: describeError(error) };
    run.redactor.log.warn(fields, "An attempt failed");
    if (failures < RETRIES)
      return settle(retryAfterOf(error, Date.now()) ?? backoffMs(failures + 1, FIRST_BACKOFF_MS, MAX_BACKOFF_MS));
    // After a failed reminder the first link still works. With no first notice, nobody would ever answer.
    const isAnswered = (run.task.waits.get(key) as Question | undefined)?.settledAt !== undefined;
    if (round > 1 || isAnswered) return settle();
    operation.lastAttempt = step.lastAttempt;
    throw error;
  }
}

/** Its idempotency key differs for each link and round. A task that resumes this one has a new link. */
function stepFor({ run, call, plan }: Operation, { id, name }: Question, round: number): Operation {
  const input = hash("sha256", `${run.task.id} ${id}`, "base64url").slice(0, 22);
  const key = writeKey({ kind: "step", name: `notify ${name}`, occurrence: round, input });
  return new Operation(run, { ...call, key }, { live: plan.live });
}

function recipientIn(result: unknown): string | undefined {
  const names = [isObject(result) && !Array.isArray(result) ? result.to : result].flat();
  return names.every((name) => typeof name === "string") ? names.join(", ") || undefined : undefined;
}
