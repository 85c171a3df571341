import type { Content } from "../../protocol/content.ts";
import type { Part } from "../../protocol/types.ts";
import { describeError } from "../../telemetry/log.ts";
import { currentScope } from "../error-scope.ts";
import type { OperationTools } from "../feature.ts";
import { toMessageParts } from "../recordable.ts";
import type { Run } from "../run/run.ts";
import { setStatus } from "../transitions/status.ts";

/**
 * Creates `task.progress` for one run. Outside a step, calls are counted and not journaled, so adding or removing one
 * does not hold the tasks that are under way.
 */
export function progressReporter({ run, checked }: OperationTools): (content: Content) => Promise<void> {
  const alreadySent = run.task.progressCount;
  let calls = 0;
  return (content) => {
    const parts = checked(() => toMessageParts(content, "The progress message", run.env.limits));
    const { attempt } = run;
    if (attempt) return attempt.over ? Promise.resolve() : reportProgress(run, parts);
    // A call from a callback that tasks share is not counted, because a replay may not repeat it.
    if (currentScope()?.errorScope !== run) return reportProgress(run, parts);
    if (++calls > alreadySent && !run.options.dry) void reportProgress(run, parts, calls);
    return Promise.resolve();
  };
}

/** A message that `scan` refuses is dropped. Throwing would not be deterministic, because a replay skips the call. */
function reportProgress(run: Run, given: Part[], count?: number): Promise<void> {
  const write = (parts: Part[]): Promise<void> =>
    run.write((tx) => {
      tx.task.progressCount = count ?? tx.task.progressCount;
      setStatus(tx, "TASK_STATE_WORKING", { parts });
    });
  if (!run.env.scan) return write(run.redactor.mask(given));
  const dropped = (error: unknown): void =>
    run.redactor.log.warn({ ...run.logFields, error: describeError(error) }, "A progress message was dropped by scan");
  return run.read(async () => write(await run.redactor.parts(given))).catch(dropped);
}
