/** W3C Trace Context. It is read and passed on whether or not any span is recorded. */
import { hash } from "node:crypto";

export interface TraceContext {
  traceparent: string;
  tracestate?: string;
}

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(-|$)/;

/** One that is not valid counts as none (§3.2 of that standard). */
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

/** The id of the span that stands for a task or a hop. Every process can work it out, before the span has ended. */
export function spanIdFor(id: string): string {
  return hash("sha256", id).slice(0, 16);
}

/** What a task's record has of its trace. */
export interface Traced {
  id: string;
  chain?: Partial<TraceContext>;
}

/** That of the task's own span, or of one of its hops'. A task that came with no trace begins one under its own id. */
export function contextIn({ id, chain }: Traced, spanOf = id): TraceContext {
  const [, traceId = id.replaceAll("-", ""), , flags = "00"] = chain?.traceparent?.split("-") ?? [];
  const traceparent = `00-${traceId}-${spanIdFor(spanOf)}-${flags}`;
  return chain?.tracestate ? { traceparent, tracestate: chain.tracestate } : { traceparent };
}

/** For a task that has no trace, none: an unsampled one would keep the receiver from recording its own. */
export function headersFor(task: Traced, spanOf?: string): Record<string, string> {
  return task.chain?.traceparent ? { ...contextIn(task, spanOf) } : {};
}
