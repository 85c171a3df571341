/** The errors that a parent gets for a failed or unreachable child. The parent's caller may see their text. */
import { CardError, ConnectionError } from "../../client/errors.ts";
import { isTransient } from "../../client/retry.ts";
import type { Child, ChildOutcome } from "../../engine/records/child.ts";
import { readParts } from "../../protocol/content.ts";
import { NOT_RESUMABLE } from "../../protocol/delegation.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError, ErrandError, Rejected } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Task } from "../../protocol/types.ts";
import { describeError, type ErrorDescription } from "../../telemetry/log.ts";

type Failure = NonNullable<ChildOutcome["error"]>;

/** Ends a sync attempt whose child has sent nothing for a while. */
export const QUIET = new ErrandError("QUIET", "The child has gone quiet.");

export const IN_DOUBT = new ErrandError("IN_DOUBT", "The reply was lost, and the agent lists no tasks.");
export const NOT_LISTED_YET = new ErrandError(
  "NOT_LISTED_YET",
  "The reply was lost, and the agent lists no such task.",
);

/** This error is never recorded. The parent is held for an operator instead. */
export const CANNOT_RESUME = new ErrandError(NOT_RESUMABLE, "The earlier child cannot be resumed.");

const MAX_REASON_LENGTH = 2000;
const ADDRESS = /\b[a-z][a-z+]*:\/\/[^\s"]+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?|\b[a-z][\w.-]*:\d{2,5}\b/gi;
const ENDINGS: Partial<Record<string, [code: string, words: string]>> = {
  TASK_STATE_FAILED: ["CHILD_FAILED", "failed"],
  TASK_STATE_REJECTED: ["CHILD_REJECTED", "rejected the task"],
  TASK_STATE_CANCELED: ["CHILD_CANCELED", "was canceled"],
};
/** These codes stop a whole chain, so every agent in it reports the same one. */
const CHAIN_CODES = ["BUDGET_EXCEEDED", "DEPTH_EXCEEDED"];

/** Names the agent, and never its address, which only the operator may see. */
export function failure(
  { agentName, name }: Pick<Child, "agentName" | "name">,
  code: string,
  words: string,
  why = "",
): Failure {
  const who = agentName ?? `The agent for ${quote(name)}`;
  return { code, message: why ? `${who} ${words}: ${why.slice(0, MAX_REASON_LENGTH)}` : `${who} ${words}.` };
}

export function endingOf(child: Child, { status }: Task): Failure | undefined {
  const [code, words = ""] = ENDINGS[status.state] ?? [];
  const { parts = [], metadata } = status.message ?? {};
  const chainCode = CHAIN_CODES.find((one) => one === metadata?.code);
  return code === undefined ? undefined : failure(child, chainCode ?? code, words, readParts(parts).text);
}

export function timedOut(child: Child): Failure {
  return failure(child, "TIMEOUT", `gave no result within ${formatDuration(child.deadline - child.openedAt)}`);
}

function inDoubt(child: Child): Failure {
  const why = "its reply was lost. The message was not sent again, as the agent might act on it twice.";
  return failure(child, "IN_DOUBT", "may have got the message", why);
}

/** What an agent sent in place of a result, with addresses removed. */
export function reasonIn({ message, metadata: { httpStatus, httpBody, maxResponseBytes } }: A2AError): string {
  if (maxResponseBytes !== undefined) return "It is larger than limits.delegateResultBytes.";
  const body = httpBody === undefined ? "" : `, with ${httpBody}`;
  const words = httpStatus === undefined ? message : `The answer was HTTP ${httpStatus.slice(0, 3)}${body}.`;
  return words.slice(0, MAX_REASON_LENGTH).replace(ADDRESS, "[an address]");
}

/** The error for the log. What a child said or sent may be personal, so it is logged only with `captureContent`. */
export function describeForLog(error: unknown, captureContent = false): ErrorDescription {
  if (captureContent || !(error instanceof A2AError)) return describeError(error);
  const isOwnWording = error.code === "INVALID_AGENT_RESPONSE" || error.metadata.httpStatus !== undefined;
  if (error.code !== "INTERNAL_ERROR" && !isOwnWording) return describeError(error);
  const start = isOwnWording ? error.message.replace(/( It (sent|said):|[ :(]*").*/s, "") : "";
  return { name: error.name, message: start ? `${error.code}: ${start}` : error.code };
}

/** Whether the error is an HTTP error page, as a proxy sends while an agent is down or restarting. */
function isErrorPage(error: unknown): boolean {
  return error instanceof A2AError && Number(error.metadata.httpStatus) >= 400;
}

/** The parent's error for a failed sync attempt, or `undefined` if the attempt should be retried. */
export function failureFor(child: Child, error: unknown, now: number): Failure | undefined {
  const code = error instanceof ErrandError ? error.code : undefined;
  const message = error instanceof Error ? error.message : "";
  if (error === CANNOT_RESUME) return { code: NOT_RESUMABLE, message };
  if (error instanceof Rejected) return failure(child, "INVALID_AGENT_RESPONSE", "sent what was refused", message);
  if (code === "LIMIT_EXCEEDED") return failure(child, "INVALID_AGENT_RESPONSE", "sent too much", message);
  if (error instanceof A2AError && error.metadata.stalledTask !== undefined)
    return failure(child, "CHILD_FAILED", "failed", reasonIn(error));
  if (
    error instanceof A2AError &&
    code === "INVALID_AGENT_RESPONSE" &&
    !(child.taskId !== undefined && isErrorPage(error))
  )
    return failure(child, code, "sent an answer that cannot be used", reasonIn(error));
  // An existing child is not given up for an outage or an expired credential, which someone may still fix.
  if (child.taskId !== undefined)
    return code === "TASK_NOT_FOUND" ? failure(child, "CHILD_LOST", "no longer has the task") : undefined;
  if (error === IN_DOUBT) return inDoubt(child);
  const retryable = isTransient(error) || error instanceof ConnectionError || error instanceof CardError;
  if (retryable || error === NOT_LISTED_YET || code === undefined) {
    if (now < child.patientUntil) return undefined;
    return child.sendsOnce && child.sentAt !== undefined
      ? inDoubt(child)
      : failure(child, "UNREACHABLE", "could not be reached", error instanceof A2AError ? reasonIn(error) : "");
  }
  if (code === "UNKNOWN_AGENT") return { code, message };
  if (!(error instanceof A2AError))
    return failure(child, "UNREACHABLE", "cannot be used as it is set up; the server's log has the cause");
  const isAboutUs = code === "UNAUTHENTICATED" || (code === "PERMISSION_DENIED" && !child.local);
  return failure(
    child,
    "CHILD_REFUSED",
    isAboutUs ? "refused this server's credentials" : "refused the message",
    isAboutUs ? "" : reasonIn(error),
  );
}
