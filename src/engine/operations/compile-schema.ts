import { prepareSchema, type Validator } from "../../agent/validator.ts";
import type { Run } from "../run/run.ts";

/** Fails the task if the schema is not valid. Compiling is slow, so call it only where a replay skips it. */
export function compileSchema(run: Run, schema: unknown, what: string): Validator | undefined {
  try {
    return schema === undefined ? undefined : prepareSchema(schema, what);
  } catch (error) {
    run.misused(error);
    throw error;
  }
}
