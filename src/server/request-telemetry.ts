/** The span, the count and the log line of each request, whatever its binding. */

import { randomUUID } from "node:crypto";
import type { EventStream } from "../engine/read/follow.ts";
import { type A2AError, type A2AErrorCode, BACKLOG_FULL } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import type { Call } from "../service/call.ts";
import type { Store } from "../store/store.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import { contextIn, type TraceContext, traceIdOf } from "../telemetry/trace-context.ts";
import { errorType } from "../telemetry/tracing.ts";
import type { Incoming } from "./incoming.ts";
import { whileOpen } from "./open-streams.ts";

const REFUSALS: Partial<Record<A2AErrorCode, string>> = {
  UNAUTHENTICATED: "authentication",
  PERMISSION_DENIED: "authorization",
  INVALID_PARAMS: "schema",
  INVALID_REQUEST: "schema",
  PARSE_ERROR: "schema",
};

export type RequestIds = Pick<Call, "requestId" | "trace">;

export class RequestTelemetry {
  readonly #telemetry: Telemetry;
  readonly #store: Store;
  /** The log fields of each error's request. A binding reports an error later, when it no longer has the request. */
  readonly #fieldsOfErrors = new WeakMap<object, object>();

  constructor(telemetry: Telemetry, store: Store) {
    this.#telemetry = telemetry;
    this.#store = store;
  }

  /** Traces, counts and logs one request. For a stream, the request ends once the stream is open. */
  async around<Result>(incoming: Incoming, handle: (ids: RequestIds) => Promise<Result>): Promise<Result> {
    const { log, tracer, metrics } = this.#telemetry;
    const { method, caller, version, trace: given } = incoming;
    const requestId = randomUUID();
    const ofTask = tracer && (await this.#traceOfTask(incoming));
    const attributes = { "rpc.method": method, "a2a.version": version, "errand.request.id": requestId };
    const span = tracer?.start(method, { parent: given ?? ofTask, link: given && ofTask, kind: "server", attributes });
    const trace = span?.context ?? given;
    const fields = {
      requestId,
      traceId: trace && traceIdOf(trace),
      method,
      tenant: caller.tenant,
      caller: caller.subject,
    };
    let error: string | undefined;
    try {
      const result = await handle({ requestId, trace });
      log.debug(fields, "A request was allowed");
      return result;
    } catch (thrown) {
      error = errorType(thrown);
      if (isObject(thrown)) this.#fieldsOfErrors.set(thrown, fields);
      throw thrown;
    } finally {
      span?.end({ error });
      metrics?.requests.inc({ method, outcome: error === undefined ? "ok" : "error" });
    }
  }

  stream(gone: () => AbortSignal, open: () => Promise<EventStream>): Promise<EventStream> {
    const { metrics } = this.#telemetry;
    return metrics ? whileOpen(gone, open, (change) => metrics.openStreams.inc(change)) : open();
  }

  /** The log fields of the request that ended in this error, if it reached an operation. */
  fieldsOf(error: unknown): object {
    return (isObject(error) && this.#fieldsOfErrors.get(error)) || {};
  }

  refused(error: A2AError): void {
    const { code, message, violations } = error;
    const reason = REFUSALS[code];
    if (reason) this.#telemetry.metrics?.refusals.inc({ reason });
    else if (error.metadata.cause === BACKLOG_FULL) this.#telemetry.metrics?.refusals.inc({ reason: "overload" });
    // Only an auth error's message is logged, because others may quote the caller's content.
    const why = reason?.startsWith("auth") ? { reason: message } : { fields: violations.map(({ field }) => field) };
    this.#telemetry.log[reason ? "info" : "debug"]({ ...this.fieldsOf(error), code, ...why }, "A request was refused");
  }

  /** An answer or a cancel belongs in its task's trace, though its caller may know nothing of that. */
  async #traceOfTask({ method, params, caller }: Incoming): Promise<TraceContext | undefined> {
    if (!isObject(params)) return undefined;
    const id = method === "CancelTask" ? params.id : isObject(params.message) ? params.message.taskId : undefined;
    const task = typeof id === "string" && /^[\da-f-]{36}$/.test(id) ? await this.#store.task(id) : undefined;
    return task?.caller.tenant === caller.tenant ? contextIn(task) : undefined;
  }
}
