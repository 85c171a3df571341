/** Converts errors to journal entries and back, and to the status that a caller sees. */

import { randomUUID } from "node:crypto";
import { type ChildReport, DelegationError, errorOf, reportOf } from "../agent/delegation-error.ts";
import { CardError, ConnectionError } from "../client/errors.ts";
import { A2AError, type A2AErrorCode, ErrandError, Failed, Rejected, TimeoutError } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/json.ts";
import { isObject } from "../protocol/json.ts";
import { isTerminal } from "../protocol/states.ts";
import type { TaskState } from "../protocol/types.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import { fieldsOf, maskedText } from "./error-fields.ts";
import { maskedJson } from "./masked-json.ts";
import type { RecordedError } from "./records/journal.ts";
import type { TaskRecord } from "./records/task.ts";
import { decodeTyped } from "./records/typed-value.ts";
import type { StatusDetails } from "./transitions/status.ts";

const MAX_MESSAGE_LENGTH = 8192;
const MAX_CAUSES = 3;
/** In these failures of a delegation, what follows the colon is what the child sent. */
const QUOTING_CODES = ["INVALID_AGENT_RESPONSE", "CHILD_FAILED", "UNREACHABLE"];

export function recordError(error: unknown, causes = MAX_CAUSES): RecordedError {
  const { name, message } = describeError(error);
  const { code, cause } = isObject(error) ? error : ({} as Record<string, unknown>);
  const own = error instanceof ErrandError || undefined;
  return {
    name,
    message: own ? message.slice(0, MAX_MESSAGE_LENGTH) : maskedText(message),
    code: typeof code === "string" || typeof code === "number" ? code : undefined,
    own,
    details: detailsOf(error),
    fields: !own && isObject(error) ? fieldsOf(error) : undefined,
    cause: cause != null && causes > 0 ? recordError(cause, causes - 1) : undefined,
  };
}

function detailsOf(error: unknown): JsonObject | undefined {
  if (error instanceof DelegationError) return reportOf(error) as JsonObject | undefined;
  if (error instanceof ConnectionError) return { mayHaveArrived: error.mayHaveArrived, transient: error.transient };
  if (!(error instanceof A2AError)) return undefined;
  return {
    violations: error.violations.map((one) => ({ ...one })),
    metadata: error.metadata,
    retryAfter: error.retryAfter,
  };
}

/**
 * Rebuilds a recorded error. The first run also gets this copy, so that a `catch` sees the same error on every replay.
 */
export function restoreError(recorded: RecordedError): Error {
  const error = withoutCause(recorded);
  const { cause } = recorded;
  return cause
    ? Object.defineProperty(error, "cause", { value: restoreError(cause), writable: true, configurable: true })
    : error;
}

function withoutCause({ name, message, code, own, details, fields = {} }: RecordedError): Error {
  if (!own) {
    const decoded = Object.entries(fields).map(([field, value]) => [field, decodeTyped(structuredClone(value))]);
    return Object.assign(new Error(message), Object.fromEntries(decoded), { name }, code === undefined ? {} : { code });
  }
  if (name === "DelegationError") return errorOf(String(code), message, { ...details } as unknown as ChildReport);
  if (code === "REJECTED") return new Rejected(message);
  if (code === "FAILED") return new Failed(message);
  if (code === "TIMEOUT") return new TimeoutError(message);
  if (name === "A2AError") return new A2AError(code as A2AErrorCode, message, { ...details });
  if (code === "UNREACHABLE") return new ConnectionError(message, { mayHaveArrived: true, ...details });
  if (code === "INVALID_CARD") return new CardError(message);
  return new ErrandError(String(code), message);
}

/** Logs an error that callers must not see. Returns a reference that an operator can search the log for. */
export function logWithReference(log: Logger, fields: object, error: unknown, message: string): string {
  const reference = randomUUID();
  log.error({ ...fields, reference, error: describeError(error) }, message);
  return reference;
}

/** How a task ends when its agent threw `error`. */
export function endingFor(error: unknown, log: Logger, fields: object): StatusDetails & { state: TaskState } {
  if (!(error instanceof ErrandError)) {
    const reference = logWithReference(log, fields, error, "The agent threw an error");
    const text = `The agent failed. Its operator can find the cause in the log under the reference ${reference}.`;
    const { name, message } = describeError(error);
    const thrown = maskedJson(`${name}: ${message}`, MAX_MESSAGE_LENGTH);
    return { state: "TASK_STATE_FAILED", parts: [{ text }], thrown, messageMetadata: { reference } };
  }
  const parts = [{ text: error.message }];
  if (error instanceof Rejected) return { state: "TASK_STATE_REJECTED", parts };
  log.warn({ ...fields, error: describeError(error) }, "The task failed");
  return { state: "TASK_STATE_FAILED", parts, messageMetadata: { code: error.code }, quoted: quotesChild(error) };
}

function quotesChild(error: ErrandError): boolean {
  if (error.code === "CHILD_REFUSED") return true;
  if (!(error instanceof DelegationError)) return false;
  const childState = error.partial?.task?.status.state;
  if (childState !== undefined && isTerminal(childState)) return true;
  return QUOTING_CODES.includes(error.code) && error.message.includes(": ");
}

/** The error for running code whose task was ended from outside, or by the child that it forwarded to. */
export function whyEnded(task: TaskRecord | undefined): ErrandError {
  const { state = "TASK_STATE_CANCELED", message } = task?.status ?? {};
  const named = message?.metadata?.code;
  const code = typeof named === "string" ? named : state === "TASK_STATE_CANCELED" ? "CANCELED" : "ENDED";
  return new ErrandError(code, message?.parts[0]?.text ?? "The task has ended.");
}
