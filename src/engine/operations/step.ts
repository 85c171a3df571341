import { z } from "zod";
import type { Attempt } from "../../agent/task-context.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { toRecordable } from "../recordable.ts";
import type { Operation, Plan } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { errorForAudit, retryOptions, withRetries } from "./attempts.ts";

const callSchema = option.object({
  work: option.callback,
  options: option.object({ ...retryOptions, input: z.unknown().optional() }).prefault({}),
});

const DEFAULTS = callSchema.shape.options.parse(undefined);

export function step(run: Run, what: string, work: (attempt: Attempt) => unknown, given: unknown): Plan {
  const { limits } = run.env;
  const isPlain = given === undefined && typeof work === "function";
  const options = isPlain ? DEFAULTS : option.parse(callSchema, { work, options: given }, what).options;
  const live = async (operation: Operation): Promise<Json | undefined> => {
    const value = await withRetries(operation, options, work);
    const { label } = operation;
    try {
      const result = toRecordable(value, `The result of ${label}`, limits, "stepResultBytes");
      run.redactor.checkResult(result, label);
      return result;
    } catch (error) {
      if (operation.lastAttempt) operation.lastAttempt.error = errorForAudit(run, error);
      // The step has had its effect. Code that caught this error might repeat the step, so the task fails.
      if (error instanceof ErrandError && error.code === "NOT_JSON") {
        void operation.write(() => {});
        run.misused(error);
      }
      throw error;
    }
  };
  return { live, runsCode: true, input: toRecordable(options.input, `${what}'s input`, limits) };
}
