/** The span, the count and the log line of each request, whatever its binding. */
import { randomUUID } from "node:crypto";
import { type A2AError, type A2AErrorCode, BACKLOG_FULL } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import type { Call } from "../runtime/call.ts";
import type { EventStream } from "../runtime/reader.ts";
import type { Store } from "../store/store.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import { contextIn, type TraceContext, traceIdOf } from "../telemetry/trace-context.ts";
import { errorType } from "../telemetry/tracing.ts";
import { whileOpen } from "./open-streams.ts";
import type { Incoming } from "./service.ts";

const REFUSALS: Partial<Record<A2AErrorCode, string>> = {
  UNAUTHENTICATED: "authentication",
  PERMISSION_DENIED: "authorization",
  INVALID_PARAMS: "schema",
  INVALID_REQUEST: "schema",
  PARSE_ERROR: "schema",
};

export type Marks = Pick<Call, "requestId" | "trace">;

export class RequestWatch {
  readonly #to: Telemetry;
  readonly #store: Store;
  /** A binding tells of an error later, when it no longer has the request. */
  readonly #fieldsOfErrors = new WeakMap<object, object>();

  constructor(telemetry: Telemetry, store: Store) {
    this.#to = telemetry;
    this.#store = store;
  }

  /** For a stream, the request is over once that is open. */
  async around<Result>(incoming: Incoming, handle: (marks: Marks) => Promise<Result>): Promise<Result> {
    const { log, tracer, metrics } = this.#to;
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
    const { metrics } = this.#to;
    return metrics ? whileOpen(gone, open, (change) => metrics.openStreams.inc(change)) : open();
  }

  /** The request that ended in this error, if it got as far as an operation. */
  fieldsOf(error: unknown): object {
    return (isObject(error) && this.#fieldsOfErrors.get(error)) || {};
  }

  refused(error: A2AError): void {
    const { code, message, violations } = error;
    const reason = REFUSALS[code];
    if (reason) this.#to.metrics?.refusals.inc({ reason });
    else if (error.metadata.cause === BACKLOG_FULL) this.#to.metrics?.refusals.inc({ reason: "overload" });
    // Only the words of an auth decision are sure to quote nothing of the message.
    const why = reason?.startsWith("auth") ? { reason: message } : { fields: violations.map(({ field }) => field) };
    this.#to.log[reason ? "info" : "debug"]({ ...this.fieldsOf(error), code, ...why }, "A request was refused");
  }

  /** An answer or a cancel belongs in its task's trace, though its caller may know nothing of that. */
  async #traceOfTask({ method, params, caller }: Incoming): Promise<TraceContext | undefined> {
    if (!isObject(params)) return undefined;
    const id = method === "CancelTask" ? params.id : isObject(params.message) ? params.message.taskId : undefined;
    const task = typeof id === "string" && /^[\da-f-]{36}$/.test(id) ? await this.#store.task(id) : undefined;
    return task?.caller.tenant === caller.tenant ? contextIn(task) : undefined;
  }
}
