import type { Json } from "../../../protocol/json.ts";
import * as option from "../../../protocol/options.ts";
import { toRecordable } from "../../recordable.ts";
import type { Attempt } from "../../task-context.ts";
import type { Live } from "../run.ts";
import { inTrail, retryOptions, withRetries } from "./attempts.ts";

const callSchema = option.object({ work: option.callback, options: option.object(retryOptions).prefault({}) });

export function step(what: string, work: (attempt: Attempt) => unknown, given: unknown): Live {
  const { options } = option.parse(callSchema, { work, options: given }, what);
  return async (operation): Promise<Json | undefined> => {
    const value = await withRetries(operation, options, work);
    const { run, label } = operation;
    try {
      const result = toRecordable(value, `The result of ${label}`, run.env.limits, "stepResultBytes");
      run.outlet.checkResult(result, label);
      return result;
    } catch (error) {
      if (operation.lastTry) operation.lastTry.error = inTrail(run, error);
      throw error;
    }
  };
}
