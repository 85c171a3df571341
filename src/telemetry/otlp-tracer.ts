/** The tracer on OpenTelemetry's SDK, which reads the rest of the `OTEL_*` variables itself. */
import * as api from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from "@opentelemetry/sdk-trace-base";
import type { TraceContext } from "./trace-context.ts";
import type { OtlpProtocol, Tracer } from "./tracing.ts";

const KINDS = { server: api.SpanKind.SERVER, client: api.SpanKind.CLIENT };
const propagator = new W3CTraceContextPropagator();

function contextOf(given: TraceContext | undefined): api.Context {
  return propagator.extract(api.ROOT_CONTEXT, given ?? {}, api.defaultTextMapGetter);
}

/** It has its own provider, because only a provider's id generator can give a span a chosen id. */
export async function otlpTracer(protocol: OtlpProtocol): Promise<Tracer> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const random = new RandomIdGenerator();
  let chosenId: string | undefined;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": "errand" }).merge(detectResources({ detectors: [envDetector] })),
    idGenerator: {
      generateTraceId: () => random.generateTraceId(),
      generateSpanId: () => chosenId ?? random.generateSpanId(),
    },
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  // Each of these does nothing in a program that has set up OpenTelemetry itself.
  const isGlobal = api.trace.setGlobalTracerProvider(provider);
  api.context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  api.propagation.setGlobalPropagator(propagator);
  const tracer = provider.getTracer("errand");

  return {
    start(name, { parent, kind, attributes, at, spanId, link }) {
      const linked = api.trace.getSpanContext(contextOf(link));
      const options = {
        kind: kind && KINDS[kind],
        attributes,
        startTime: dateOf(at),
        links: linked && [{ context: linked }],
      };
      chosenId = spanId;
      const span = tracer.startSpan(name, options, contextOf(parent));
      chosenId = undefined;
      const inSpan = api.trace.setSpan(api.ROOT_CONTEXT, span);
      const context = { traceparent: "" };
      propagator.inject(inSpan, context, api.defaultTextMapSetter);
      return {
        context,
        activate: (work) => api.context.with(inSpan, work),
        end({ error, attributes, at } = {}) {
          span.setAttributes({ ...attributes, "error.type": error });
          if (error !== undefined) span.setStatus({ code: api.SpanStatusCode.ERROR });
          span.end(dateOf(at));
        },
      };
    },
    async close() {
      if (isGlobal) api.trace.disable();
      // A collector that is down must not make a shutdown fail.
      await provider.shutdown().catch(() => {});
    },
  };
}

/** Passes a Date, because the SDK has to guess which clock a plain number is from. */
function dateOf(at: number | undefined): Date | undefined {
  return at === undefined ? undefined : new Date(at);
}
