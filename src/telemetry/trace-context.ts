/** W3C Trace Context. It is read and passed on whether or not any span is recorded. */
import { hash } from "node:crypto";

export interface TraceContext {
  traceparent: string;
  tracestate?: string;
}

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(-|$)/;

/** An invalid header is ignored (W3C Trace Context §3.2). */
export function readTraceContext(header: (name: string) => string | null | undefined): TraceContext | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(header("traceparent")?.trim() ?? "") ?? [];
  if (!traceId) return undefined;
  const traceparent = `00-${traceId}-${spanId}-${flags}`;
  const tracestate = header("tracestate");
  return tracestate && /^[ -~]{1,512}$/.test(tracestate) ? { traceparent, tracestate } : { traceparent };
}

export function traceIdOf({ traceparent }: TraceContext): string {
  return traceparent.slice(3, 35);
}

/** The span id of a task or a delegation. It is derived, so every process knows it before the span has ended. */
export function spanIdFor(id: string): string {
  return hash("sha256", id).slice(0, 16);
}

/** The trace fields of a task's record. */
export interface Traced {
  id: string;
  chain?: Partial<TraceContext>;
}

/** The context of the task's span, or of the delegation `spanOf`. A task with no trace uses its id as the trace id. */
export function contextIn({ id, chain }: Traced, spanOf = id): TraceContext {
  const [, traceId = id.replaceAll("-", ""), , flags = "00"] = chain?.traceparent?.split("-") ?? [];
  const traceparent = `00-${traceId}-${spanIdFor(spanOf)}-${flags}`;
  return chain?.tracestate ? { traceparent, tracestate: chain.tracestate } : { traceparent };
}

/** Empty for a task with no trace, because an unsampled one would keep the receiver from recording its own. */
export function headersFor(task: Traced, spanOf?: string): Record<string, string> {
  return task.chain?.traceparent ? { ...contextIn(task, spanOf) } : {};
}
