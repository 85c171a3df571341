/** What steps and streams share: a timeout for each attempt, and retries whose waits survive a restart. */

import { setTimeout as delay } from "node:timers/promises";
import { inspect } from "node:util";
import type { Attempt } from "../../agent/task-context.ts";
import { withTimeout } from "../../net/timeout.ts";
import { backoffMs } from "../../protocol/backoff.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { Failed, Rejected, TimeoutError } from "../../protocol/errors.ts";
import * as option from "../../protocol/options.ts";
import { describeError } from "../../telemetry/log.ts";
import { spanAttributesOf } from "../../telemetry/telemetry.ts";
import { contextIn, headersFor } from "../../telemetry/trace-context.ts";
import { errorType } from "../../telemetry/tracing.ts";
import { inScope } from "../error-scope.ts";
import { withLazySignal } from "../lazy-signal.ts";
import type { Operation } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { shortened } from "../transitions/audit.ts";
import { openTimer } from "../transitions/waits.ts";

const MAX_BACKOFF_MS = 5 * 60_000;
/** The start of an attempt that takes longer is added to the audit log, which costs a write. */
const SLOW_ATTEMPT_MS = 1000;
/** How long an error that mentions SIGTERM or SIGINT waits to see whether the server gets the signal too. */
const KILLED_DELAY_MS = 1000;

export const retryOptions = {
  retries: option.count(0).default(0),
  backoff: option.duration.default(1000),
  timeout: option.duration.optional(),
};

export interface RetryPolicy {
  retries: number;
  backoff: number;
  timeout?: number;
}

/** An error that another attempt would only repeat. */
export class NonRetryable {
  readonly error: unknown;

  constructor(error: unknown) {
    this.error = error;
  }
}

export async function withRetries<Value>(
  operation: Operation,
  { retries, backoff, timeout }: RetryPolicy,
  work: (attempt: Attempt) => Value,
): Promise<Awaited<Value>> {
  const { run, key, label, openWait } = operation;
  let attempt = 1;
  if (openWait?.kind === "timer") {
    attempt += openWait.attempts ?? 0;
    await operation.wait(undefined);
  }
  for (; ; attempt++) {
    try {
      return await attemptOnce(operation, attempt, timeout, work);
    } catch (thrown) {
      const error = thrown instanceof NonRetryable ? thrown.error : thrown;
      const meant = error instanceof Rejected || error instanceof Failed;
      const isLast = meant || thrown instanceof NonRetryable || attempt > retries;
      if (isLast ? await isShuttingDown(run, error) : run.draining) return run.leave(key);
      if (meant || run.stopped) throw error;
      run.redactor.log.warn(
        { ...run.logFields, operation: label, attempt, error: describeError(error) },
        "An attempt failed",
      );
      if (isLast) throw error;
    }
    const wait = backoffMs(attempt, backoff, Math.max(backoff, MAX_BACKOFF_MS));
    await operation.wait((tx) => openTimer(tx, key, wait, attempt));
  }
}

/**
 * The signal that stops the server reaches its subprocesses too, so a step may fail before the server handles it. Such
 * an attempt is not recorded, and runs again in the next server.
 */
async function isShuttingDown(run: Run, error: unknown): Promise<boolean> {
  const { signalDelay } = run.env;
  if (!run.draining && !run.stopped && signalDelay > 0) {
    const wasKilled = /\bSIG(TERM|INT)\b|\b(130|143)\b/.test(inspect(error, { depth: 3 }).replace(/^\s+at .*$/gm, ""));
    await delay(wasKilled ? Math.max(signalDelay, KILLED_DELAY_MS) : signalDelay);
  }
  return run.draining;
}

async function attemptOnce<Value>(
  operation: Operation,
  attempt: number,
  timeout: number | undefined,
  work: (attempt: Attempt) => Value,
): Promise<Awaited<Value>> {
  const { run, key, label, id: idempotencyKey } = operation;
  const late = (ms: number): Error => new TimeoutError(`The ${label} did not finish within ${formatDuration(ms)}.`);
  const span = run.env.tracer?.start(label, {
    parent: contextIn(run.task),
    attributes: { ...spanAttributesOf(run.task), "errand.attempt": attempt },
  });
  const traceHeaders = span ? { ...span.context } : headersFor(run.task);
  const onShutdown = run.env.shutdownHooks.add;
  const scope = { errorScope: run, attempt: { label, over: false } };
  const call = (signal: () => AbortSignal): Value =>
    work(withLazySignal({ attempt, idempotencyKey, traceHeaders, onShutdown }, signal));
  const begin = (): Value | Promise<Awaited<Value>> =>
    timeout === undefined
      ? call(() => run.signal)
      : withTimeout(timeout, run.signal, late, (signal) => call(() => signal));
  const { now } = run.env.tasks;
  const { input: given } = operation.plan;
  const input = given === undefined ? undefined : shortened(JSON.stringify(run.redactor.mask(given)));
  const about = { key, artifactId: key.startsWith("artifact:") ? idempotencyKey : undefined, input, start: now() };
  const notice = (): void => void run.write((tx) => tx.audit({ kind: "began", ...about }));
  const slow = setTimeout(notice, SLOW_ATTEMPT_MS).unref();
  let failure: { error: unknown } | undefined;
  try {
    return await inScope(scope, span ? () => span.activate(begin) : begin);
  } catch (thrown) {
    failure = thrown instanceof NonRetryable ? thrown : { error: thrown };
    throw thrown;
  } finally {
    scope.attempt.over = true;
    clearTimeout(slow);
    const error = failure && errorForAudit(run, failure.error);
    operation.lastAttempt = {
      kind: "tried",
      key,
      artifactId: about.artifactId,
      input,
      start: about.start,
      end: now(),
      error,
    };
    span?.end({ error: failure && errorType(failure.error) });
  }
}

export function errorForAudit({ redactor }: Run, error: unknown): string {
  return shortened(redactor.mask(describeError(error).message));
}
