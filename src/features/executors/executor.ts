import type { Executor } from "../../agent/prepared-agent.ts";
import { callIsolated } from "../../engine/error-scope.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Logger } from "../../telemetry/log.ts";
import { describeError } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";

/** Tells the executor to stop, and does not wait for it. Its errors are only logged. */
export function stopExecutor({ turns }: Executor, task: Omit<TaskRecord, "seq">, log: Logger): void {
  const report = (error: unknown): void =>
    log.error({ ...idsOf(task), error: describeError(error) }, "The agent threw when it was told to stop");
  void callIsolated(() => turns.stop?.(task.id), report);
}
