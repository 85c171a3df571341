import type { Logger } from "./log.ts";
import type { Metrics } from "./metrics.ts";
import { type Traced, traceIdOf } from "./trace-context.ts";
import type { Attributes, Tracer } from "./tracing.ts";

/** Where a server sends logs, traces and metrics. An absent part is turned off, and costs nothing. */
export interface Telemetry {
  log: Logger;
  tracer?: Tracer;
  metrics?: Metrics;
  /** The log may contain the text of messages. */
  captureContent?: boolean;
}

interface Identified extends Traced {
  agent: string;
  contextId: string;
  chain?: Traced["chain"] & { requestId?: string; parent?: { taskId: string } };
}

/** The ids on every log line about a task. `requestId` is the id of the request that began the task. */
export function idsOf(task: Identified): Record<string, string | undefined> {
  const { id: taskId, agent, contextId, chain } = task;
  const traceId = chain?.traceparent ? traceIdOf({ traceparent: chain.traceparent }) : taskId.replaceAll("-", "");
  return { agent, taskId, contextId, parentTaskId: chain?.parent?.taskId, traceId, requestId: chain?.requestId };
}

export function spanAttributesOf({ id, agent, contextId, skill }: Identified & { skill: string }): Attributes {
  return { "a2a.task.id": id, "a2a.context.id": contextId, "errand.agent": agent, "errand.skill": skill };
}
