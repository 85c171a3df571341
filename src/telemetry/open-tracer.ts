import type { Logger } from "./log.ts";
import type { Tracer } from "./tracing.ts";

/** Tracing is on if the standard `OTEL_*` variables name an OTLP endpoint or the OTLP exporter. */
export async function openTracer(env: NodeJS.ProcessEnv, log: Logger): Promise<Tracer | undefined> {
  const read = (name: string): string | undefined => env[`OTEL_${name}`]?.trim().toLowerCase() || undefined;
  const exporters = read("TRACES_EXPORTER")?.split(/\s*,\s*/);
  const hasEndpoint = read("EXPORTER_OTLP_TRACES_ENDPOINT") ?? read("EXPORTER_OTLP_ENDPOINT");
  if (read("SDK_DISABLED") === "true" || !(exporters ? exporters.includes("otlp") : hasEndpoint)) return undefined;
  const protocol = read("EXPORTER_OTLP_TRACES_PROTOCOL") ?? read("EXPORTER_OTLP_PROTOCOL") ?? "http/protobuf";
  if (protocol !== "http/protobuf" && protocol !== "http/json") {
    // A platform often sets this for every program, so it must not stop the server.
    const fix = "Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, with the collector's HTTP port (4318).";
    log.warn({ protocol }, `Tracing is off, as traces cannot be sent by this protocol. ${fix}`);
    return undefined;
  }
  return (await import("./otlp-tracer.ts")).otlpTracer(protocol);
}
