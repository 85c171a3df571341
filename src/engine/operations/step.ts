import { z } from "zod";
import type { Attempt, StepAttempt } from "../../agent/steps.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { must, struct } from "../../protocol/fields.ts";
import type { Json } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Feature, Limited } from "../feature.ts";
import { toRecordable, toTypedText } from "../recordable.ts";
import type { Operation, Plan } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { errorForAudit, NonRetryable, type RetryPolicy, retryOptions, withRetries } from "./attempts.ts";
import type { WrittenArtifacts } from "./written-artifacts.ts";

const spanSchema = option.object({
  name: option.name.optional(),
  kind: z.literal("client", must('"client"')).optional(),
  attributes: struct.optional(),
});
const callSchema = option.object({
  work: option.callback,
  options: option
    .object({ ...retryOptions, input: z.unknown().optional(), span: spanSchema.optional(), ...option.stepLimits })
    .prefault({}),
});

const DEFAULTS = callSchema.shape.options.parse(undefined);

type Work = (attempt: StepAttempt) => unknown;

/** Its recorded result is a typed value. */
export function step(
  run: Run,
  written: WrittenArtifacts,
  features: readonly Feature[],
  what: string,
  work: Work,
  given: unknown,
): Plan {
  const { limits } = run.env;
  const isPlain = given === undefined && typeof work === "function";
  const options = isPlain ? DEFAULTS : option.parse(callSchema, { work, options: given }, what).options;
  const { concurrency, rate }: Limited = options;
  const limiter = concurrency || rate ? features.find(({ acquire }) => acquire) : undefined;
  const acquire: RetryPolicy["acquire"] = async (operation, attempts) =>
    limiter?.acquire?.(operation, { concurrency, rate }, attempts);
  const policy = (limiter ? { ...options, acquire } : options) as RetryPolicy;
  const live = async (operation: Operation): Promise<Json | undefined> => {
    let succeeded = false;
    try {
      const value = await withRetries(operation, policy, (attempt) => withWrite(operation, written, attempt, work));
      const result = recordOf(operation, value);
      succeeded = true;
      return result;
    } finally {
      written.settle(operation, succeeded);
    }
  };
  return { live, runsCode: true, input: toRecordable(options.input, `${what}'s input`, limits) };
}

/** One attempt. A chunk that cannot be written fails it, even if the code does not await `write`. */
async function withWrite(
  { run, key }: Operation,
  written: WrittenArtifacts,
  attempt: Attempt,
  work: Work,
): Promise<unknown> {
  const scope = run.attempt;
  let last: Promise<void> | undefined;
  let settled: Promise<void> | undefined;
  let failure: NonRetryable | undefined;
  const fail = (error: unknown): void => {
    failure ??= new NonRetryable(error);
  };
  const write: StepAttempt["write"] = (name, chunk) => {
    if (scope?.over) return Promise.resolve();
    try {
      if (failure) throw failure.error;
      const sent = written.write(key, name, chunk);
      if (sent !== last) [last, settled] = [sent, sent.catch(fail)];
      return sent;
    } catch (error) {
      fail(error);
      throw error;
    }
  };
  const takenBack = written.takeBack(key);
  if (takenBack) await takenBack;
  if (takenBack && (run.stopped || scope?.over)) return undefined;
  try {
    return await work(Object.assign(attempt, { write }));
  } finally {
    if (settled) await settled;
    // biome-ignore lint/correctness/noUnsafeFinally: it is the cause of whatever else the attempt ended with
    if (failure) throw failure;
  }
}

function recordOf(operation: Operation, value: unknown): Json | undefined {
  const { run, label } = operation;
  if (value === undefined) return undefined;
  try {
    const json = toTypedText(value, `The result of ${label}`, run.env.limits);
    const result: Json = JSON.parse(json);
    run.redactor.checkResult(result, label);
    operation.resultJson = json;
    return result;
  } catch (error) {
    if (operation.lastAttempt) Object.assign(operation.lastAttempt, errorForAudit(run, error));
    // The step has had its effect. Code that caught this error might repeat the step, so the task fails.
    if (error instanceof ErrandError && error.code === "NOT_JSON") {
      void operation.write(() => {});
      run.misused(error);
    }
    throw error;
  }
}
