import { createLogger } from "../telemetry/logger.ts";
import { openTracer } from "../telemetry/open-tracer.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import type { Settings } from "./options-schema.ts";

/** Metrics are collected only if there is a console port to serve them on. */
export async function openTelemetry({ log: given, consolePort, captureContent }: Settings): Promise<Telemetry> {
  const log = typeof given === "string" ? createLogger(given) : given;
  return {
    log,
    tracer: await openTracer(process.env, log),
    metrics: consolePort === undefined ? undefined : new (await import("../telemetry/metrics.ts")).Metrics(),
    captureContent,
  };
}
