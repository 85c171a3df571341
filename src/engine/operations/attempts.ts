/** What steps and streams share: a timeout for each attempt, and retries whose waits survive a restart. */

import { setTimeout as delay } from "node:timers/promises";
import { inspect } from "node:util";
import type { z } from "zod";
import type { Attempt, StepOptions } from "../../agent/steps.ts";
import { withTimeout } from "../../net/timeout.ts";
import { backoffMs } from "../../protocol/backoff.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { Failed, Rejected, TimeoutError } from "../../protocol/errors.ts";
import { MODEL_CALL, type ModelCall, type WithModelCall } from "../../protocol/model-calls.ts";
import * as option from "../../protocol/options.ts";
import { describeError } from "../../telemetry/log.ts";
import { spanAttributesOf } from "../../telemetry/telemetry.ts";
import { contextIn, headersFor } from "../../telemetry/trace-context.ts";
import type { Attributes } from "../../telemetry/tracing.ts";
import { errorType } from "../../telemetry/tracing.ts";
import type { AttemptScope } from "../error-scope.ts";
import { inScope } from "../error-scope.ts";
import { type ErrorTrace, traceOf } from "../error-trace.ts";
import { withLazySignal } from "../lazy-signal.ts";
import { maskedJson } from "../masked-json.ts";
import type { Operation } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { shortened } from "../transitions/audit.ts";
import { openTimer } from "../transitions/waits.ts";
import { retryAfterOf } from "./retry-after.ts";

const MAX_BACKOFF_MS = 5 * 60_000;
/** `retryIf` alone would otherwise never be asked. */
const DEFAULT_RETRIES_IF = 3;
/** The start of an attempt that takes longer is added to the audit log, which costs a write. */
const SLOW_ATTEMPT_MS = 1000;
/** How long an error that mentions SIGTERM or SIGINT waits to see whether the server gets the signal too. */
const KILLED_DELAY_MS = 1000;
const SHORT_INPUT_LENGTH = 300;
const MAX_INPUT_LENGTH = 4000;

export const retryOptions = {
  retries: option.count(0).optional(),
  retryIf: (option.callback as z.ZodType<(error: unknown) => unknown>).optional(),
  backoff: option.duration.default(1000),
  timeout: option.duration.optional(),
};

export interface RetryPolicy {
  retries?: number;
  retryIf?: (error: unknown) => unknown;
  span?: StepOptions["span"];
  backoff: number;
  timeout?: number;
  /** Resolves when the step's limits allow another attempt. */
  acquire?(operation: Operation, attempts: number): Promise<void>;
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
  policy: RetryPolicy,
  work: (attempt: Attempt) => Value,
): Promise<Awaited<Value>> {
  const { run, key, label, openWait } = operation;
  const { retryIf, retries = retryIf ? DEFAULT_RETRIES_IF : 0, backoff } = policy;
  let attempt = 1 + ((openWait && "attempts" in openWait && openWait.attempts) || 0);
  if (openWait?.kind === "timer") await operation.wait(undefined);

  for (; ; attempt++) {
    let retryAfter: number | undefined;
    if (policy.acquire) await policy.acquire(operation, attempt - 1);
    try {
      return await attemptOnce(operation, attempt, policy, work);
    } catch (thrown) {
      const error = thrown instanceof NonRetryable ? thrown.error : thrown;
      const isDeliberate = error instanceof Rejected || error instanceof Failed;
      const isLast =
        isDeliberate ||
        thrown instanceof NonRetryable ||
        attempt > retries ||
        !(await mayRetry(operation, retryIf, error));
      if (isLast ? await isShuttingDown(run, error) : run.draining) return run.leave(key);
      if (isDeliberate || run.stopped) throw error;
      run.redactor.log.warn(
        { ...run.logFields, operation: label, attempt, error: describeError(error) },
        "An attempt failed",
      );
      if (isLast) throw error;
      retryAfter = retryAfterOf(error, Date.now());
    }
    const wait = retryAfter ?? backoffMs(attempt, backoff, Math.max(backoff, MAX_BACKOFF_MS));
    await operation.wait((tx) => openTimer(tx, key, wait, attempt));
  }
}

/** A `retryIf` that throws counts as a no, so that the step's own error is the one recorded. */
async function mayRetry({ run, label }: Operation, retryIf: RetryPolicy["retryIf"], error: unknown): Promise<boolean> {
  try {
    return !retryIf || run.stopped || Boolean(await retryIf(error));
  } catch (thrown) {
    run.redactor.log.error({ ...run.logFields, operation: label, error: describeError(thrown) }, "retryIf threw");
    return false;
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

export async function attemptOnce<Value>(
  operation: Operation,
  attempt: number,
  { timeout, span: described }: Pick<RetryPolicy, "timeout" | "span">,
  work: (attempt: Attempt) => Value,
): Promise<Awaited<Value>> {
  const { run, key, label, id: idempotencyKey } = operation;
  const late = (ms: number): Error => new TimeoutError(`The ${label} did not finish within ${formatDuration(ms)}.`);
  const span = run.env.tracer?.start(run.redactor.mask(described?.name) ?? label, {
    parent: contextIn(run.task),
    kind: described?.kind,
    attributes: {
      ...run.redactor.mask(described?.attributes),
      ...spanAttributesOf(run.task),
      "errand.attempt": attempt,
    },
  });
  const traceHeaders = span ? { ...span.context } : headersFor(run.task);
  const onShutdown = run.env.shutdownHooks.add;
  let attributes: Attributes | undefined;
  const annotate: Attempt["annotate"] = (more) => {
    attributes = span && { ...attributes, ...run.redactor.mask(more) };
  };
  const scope = { errorScope: run, attempt: { label, over: false } as AttemptScope };
  let argument: (Attempt & WithModelCall) | undefined;
  const call = (signal: () => AbortSignal): Value => {
    argument = withLazySignal({ attempt, idempotencyKey, traceHeaders, onShutdown, annotate }, signal);
    return work(argument);
  };
  const begin = (): Value | Promise<Awaited<Value>> =>
    timeout === undefined
      ? call(() => run.signal)
      : withTimeout(timeout, run.signal, late, (signal) => call(() => signal));
  const { now } = run.env.tasks;
  const { input: given } = operation.plan;
  const input = given === undefined ? undefined : inputForAudit(JSON.stringify(run.redactor.mask(given)));
  const about = { key, artifactId: /^(artifact|file):/.test(key) ? idempotencyKey : undefined, input, start: now() };
  const auditStart = (): void => void run.write((tx) => tx.audit({ kind: "began", ...about }));
  const slow = setTimeout(auditStart, SLOW_ATTEMPT_MS).unref();
  let failure: { error: unknown } | undefined;
  try {
    return await inScope(scope, span ? () => span.activate(begin) : begin);
  } catch (thrown) {
    failure = thrown instanceof NonRetryable ? thrown : { error: thrown };
    throw thrown;
  } finally {
    scope.attempt.over = true;
    scope.attempt.ending?.abort();
    clearTimeout(slow);
    const model = argument?.[MODEL_CALL];
    operation.lastAttempt = {
      kind: "tried",
      key,
      artifactId: about.artifactId,
      input,
      start: about.start,
      end: now(),
    };
    if (failure) Object.assign(operation.lastAttempt, errorForAudit(run, failure.error));
    if (model) operation.lastAttempt.model = modelCallForAudit(run.redactor.mask(model));
    span?.end({ error: failure && errorType(failure.error), attributes });
  }
}

export function errorForAudit({ redactor }: Run, error: unknown): { error: string; trace: ErrorTrace } {
  const trace = traceOf(error, (text) => redactor.mask(text));
  return { error: shortened(trace.message), trace };
}

/** Most inputs are short. They are searched for secrets when they are read, so that a step does not wait for that. */
function inputForAudit(json: string): string {
  return json.length <= SHORT_INPUT_LENGTH ? json : maskedJson(json, MAX_INPUT_LENGTH);
}

function modelCallForAudit({ messages, text, ...rest }: ModelCall): ModelCall {
  return {
    ...rest,
    messages: messages?.map(({ role, content }) => ({ role, content: maskedJson(content, Infinity) })),
    text: text && maskedJson(text, Infinity),
  };
}
