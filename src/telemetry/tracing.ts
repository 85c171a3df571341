/** What Errand needs of a tracer. With tracing off there is none, and OpenTelemetry is never loaded. */
import { ErrandError } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import type { TraceContext } from "./trace-context.ts";

export type Attributes = Record<string, string | number | undefined>;

export interface SpanStart {
  /** With none, the span begins a trace. */
  parent: TraceContext | undefined;
  kind?: "server" | "client";
  attributes?: Attributes;
  /** Unix ms. Default now. */
  at?: number;
  /** For a span that others have named as their parent before it was made. */
  spanId?: string;
  link?: TraceContext;
}

export interface Span {
  context: TraceContext;
  /** Makes it the parent of the spans that `work` begins through OpenTelemetry's own API. */
  activate<Result>(work: () => Result): Result;
  /** `error` is a code or a class, and never a text, which could hold content. */
  end(ending?: { error?: string; attributes?: Attributes; at?: number }): void;
}

export interface Tracer {
  start(name: string, start: SpanStart): Span;
  /** Sends what is left. */
  close(): Promise<void>;
}

export type OtlpProtocol = "http/protobuf" | "http/json";

/** Tracing is on where the standard variables name an OTLP endpoint or that exporter. */
export async function openTracer(env: NodeJS.ProcessEnv): Promise<Tracer | undefined> {
  const read = (name: string): string | undefined => env[`OTEL_${name}`]?.trim().toLowerCase() || undefined;
  const exporters = read("TRACES_EXPORTER")?.split(/\s*,\s*/);
  const hasEndpoint = read("EXPORTER_OTLP_TRACES_ENDPOINT") ?? read("EXPORTER_OTLP_ENDPOINT");
  if (read("SDK_DISABLED") === "true" || !(exporters ? exporters.includes("otlp") : hasEndpoint)) return undefined;
  const protocol = read("EXPORTER_OTLP_TRACES_PROTOCOL") ?? read("EXPORTER_OTLP_PROTOCOL") ?? "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    const fix = "Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, with the collector's HTTP port (4318).";
    throw new ErrandError("INVALID_OPTIONS", `Traces cannot be sent by ${quote(protocol)}. ${fix}`);
  }
  return (await import("./otlp-tracer.ts")).otlpTracer(protocol);
}

/** For a span's `error`. */
export function errorType(error: unknown): string {
  return error instanceof ErrandError ? error.code : error instanceof Error ? error.constructor.name : "Error";
}
