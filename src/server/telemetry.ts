import { createLogger } from "../telemetry/log.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import { openTracer } from "../telemetry/tracing.ts";
import type { Settings } from "./settings.ts";

/** Metrics are counted only where there is a port to read them on. */
export async function openTelemetry({ log, consolePort, captureContent }: Settings): Promise<Telemetry> {
  return {
    log: typeof log === "string" ? createLogger(log) : log,
    tracer: await openTracer(process.env),
    metrics: consolePort === undefined ? undefined : new (await import("../telemetry/metrics.ts")).Metrics(),
    captureContent,
  };
}
