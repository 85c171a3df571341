import type { Logger } from "./log.ts";
import type { Metrics } from "./metrics.ts";
import { type Traced, traceIdOf } from "./trace-context.ts";
import type { Tracer } from "./tracing.ts";

/** Where a server reports what happens. What is absent is off, and costs nothing. */
export interface Telemetry {
  log: Logger;
  tracer?: Tracer;
  metrics?: Metrics;
  /** The log may hold what callers and agents say. */
  captureContent?: boolean;
}

interface Identified extends Traced {
  agent: string;
  contextId: string;
  chain?: Traced["chain"] & { requestId?: string; parent?: { taskId: string } };
}

/** The ids on every line of the log that is about a task. `requestId` is that of the request which began it. */
export function idsOf(task: Identified): Record<string, string | undefined> {
  const { id: taskId, agent, contextId, chain } = task;
  const traceId = chain?.traceparent ? traceIdOf({ traceparent: chain.traceparent }) : taskId.replaceAll("-", "");
  return { agent, taskId, contextId, parentTaskId: chain?.parent?.taskId, traceId, requestId: chain?.requestId };
}
