/** What Errand needs of a tracer. With tracing off there is none, and OpenTelemetry is never loaded. */
import { ErrandError } from "../protocol/errors.ts";
import type { TraceContext } from "./trace-context.ts";

export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface SpanStart {
  /** With no parent, the span starts a new trace. */
  parent: TraceContext | undefined;
  kind?: "server" | "client";
  attributes?: Attributes;
  /** Unix ms. Default now. */
  at?: number;
  /** For a span whose children were recorded before it. */
  spanId?: string;
  link?: TraceContext;
}

export interface Span {
  context: TraceContext;
  /** Makes this span the parent of the spans that `work` starts through the OpenTelemetry API. */
  activate<Result>(work: () => Result): Result;
  /** `error` must be a code or a class name. A message could contain user content. */
  end(ending?: { error?: string; attributes?: Attributes; at?: number }): void;
}

export interface Tracer {
  start(name: string, start: SpanStart): Span;
  /** Exports the remaining spans. */
  close(): Promise<void>;
}

export type OtlpProtocol = "http/protobuf" | "http/json";

/** The value for a span's `error`. */
export function errorType(error: unknown): string {
  return error instanceof ErrandError ? error.code : error instanceof Error ? error.constructor.name : "Error";
}
