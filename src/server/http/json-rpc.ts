/** The JSON-RPC binding (§9), for 1.0 and for 0.3. */

import type { AgentCard } from "../../protocol/card-types.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { METHOD_NAMES, METHODS, type Method, type Version } from "../../protocol/methods.ts";
import type {
  ListTaskPushNotificationConfigsResponse,
  SendMessageResponse,
  Task,
  TaskPushNotificationConfig,
} from "../../protocol/types.ts";
import { encodeEvent, encodeTask, encodeTaskPushConfig, withV03Fields } from "../../protocol/v03/encode.ts";
import { toJsonRpcError } from "../../protocol/wire-errors.ts";
import { readTraceContext } from "../../telemetry/trace-context.ts";
import {
  type Exchange,
  errorHeaders,
  type HttpContext,
  jsonResponse,
  type Reply,
  readJson,
  serviceParameter,
} from "./exchange.ts";
import { sseResponse } from "./sse.ts";

type Id = string | number | null;

const BY_NAME: Record<Version, ReadonlyMap<string | undefined, Method>> = {
  "1.0": new Map(METHOD_NAMES.map((method) => [method, method])),
  "0.3": new Map(METHOD_NAMES.map((method) => [METHODS[method].v03, method])),
};
const NEEDS_ID = "id must be a string or a number, as every A2A method has a response";

export async function handleJsonRpc(context: HttpContext, exchange: Exchange): Promise<Reply> {
  const { service, settings } = context;
  const { request, address, memory } = exchange;
  let id: Id = null;
  let streamsV03 = false;
  const failure = (error: A2AError): object => ({ jsonrpc: "2.0", id, error: toJsonRpcError(error) });
  try {
    if (request.method !== "POST") {
      const error = new A2AError("INVALID_REQUEST", `JSON-RPC takes POST, not ${request.method}.`);
      return jsonResponse(failure(error), 405, { allow: "POST" });
    }
    const caller = await service.admit(exchange);
    memory.countAgainst(caller);
    const body = await readJson(exchange, settings.limits);
    if (isObject(body) && (typeof body.id === "string" || Number.isFinite(body.id))) id = body.id as Id;
    const { name, params } = readEnvelope(body, id);
    const version = service.negotiate("JSONRPC", serviceParameter(exchange, "A2A-Version"));
    const method = findMethod(name, version);
    const extensionsHeader = findExtensionsHeader(exchange, version);
    streamsV03 = version === "0.3" && (method === "SendStreamingMessage" || method === "SubscribeToTask");
    const outgoing = await service.handle({
      address,
      method,
      params,
      version,
      caller,
      extensions: serviceParameter(exchange, extensionsHeader),
      lastEventId: request.headers.get("last-event-id") ?? undefined,
      trace: readTraceContext((name) => request.headers.get(name)),
      signal: () => request.signal,
      memory: memory.read,
      refusal: id === null ? invalidRequest(NEEDS_ID) : undefined,
    });
    const headers = outgoing.extensions.length > 0 ? { [extensionsHeader]: outgoing.extensions.join(", ") } : {};
    const success = (result: unknown): object => ({ jsonrpc: "2.0", id, result });
    if (!outgoing.stream) {
      return jsonResponse(success(version === "0.3" ? toV03(method, outgoing.value) : outgoing.value), 200, headers);
    }
    return sseResponse(outgoing.stream, {
      headers,
      heartbeat: settings.heartbeat,
      memory,
      data: ({ update, final }) => success(version === "0.3" ? encodeEvent(update, final) : update),
      error: (error) => failure(service.explain(error)),
    });
  } catch (thrown) {
    const error = service.explain(thrown);
    const mapping = ERROR_MAPPING[error.code];
    // A 0.3 client reads nothing but SSE from these methods (§3.3.1 of 0.3).
    if (streamsV03 && !("transport" in mapping)) {
      const headers = { "content-type": "text/event-stream" };
      return { status: 200, headers, body: `data: ${JSON.stringify(failure(error))}\n\n` };
    }
    return jsonResponse(failure(error), "transport" in mapping ? mapping.http : 200, errorHeaders(error));
  }
}

function invalidRequest(problem: string): A2AError {
  return new A2AError("INVALID_REQUEST", `Invalid JSON-RPC request: ${problem}.`);
}

function readEnvelope(body: unknown, id: Id): { name: string; params: unknown } {
  if (body === undefined) throw new A2AError("PARSE_ERROR", "The body is empty. Send a JSON-RPC request.");
  if (Array.isArray(body)) throw invalidRequest("A2A has no batches; send each request by itself");
  if (!isObject(body)) throw invalidRequest("the body must be an object");
  if (body.jsonrpc !== "2.0") throw invalidRequest('jsonrpc must be "2.0"');
  if (typeof body.method !== "string") throw invalidRequest("method must be a string");
  if (id === null && body.id != null) throw invalidRequest(NEEDS_ID);
  return { name: body.method, params: body.params ?? {} };
}

function findMethod(name: string, version: Version): Method {
  const method = BY_NAME[version].get(name);
  if (method) return method;
  const other = version === "1.0" ? "0.3" : "1.0";
  const fix = BY_NAME[other].has(name)
    ? `It is a method of A2A ${other}: send the header "A2A-Version: ${other}".`
    : `Its methods are ${[...BY_NAME[version].keys()].filter(Boolean).join(", ")}.`;
  throw new A2AError("METHOD_NOT_FOUND", `A2A ${version} has no method ${quote(name)}. ${fix}`);
}

/** 0.3 has its own name for the header. Error messages give the 1.0 name, so that works under 0.3 too. */
function findExtensionsHeader(exchange: Exchange, version: Version): string {
  return version === "0.3" && serviceParameter(exchange, "X-A2A-Extensions") ? "X-A2A-Extensions" : "A2A-Extensions";
}

function toV03(method: Method, value: object): object | null {
  switch (method) {
    case "SendMessage":
      return encodeEvent(value as SendMessageResponse, true);
    case "GetExtendedAgentCard":
      return withV03Fields(value as AgentCard);
    case "CreateTaskPushNotificationConfig":
    case "GetTaskPushNotificationConfig":
      return encodeTaskPushConfig(value as TaskPushNotificationConfig);
    case "ListTaskPushNotificationConfigs":
      return (value as ListTaskPushNotificationConfigsResponse).configs.map(encodeTaskPushConfig);
    case "DeleteTaskPushNotificationConfig":
      return null;
    default:
      return encodeTask(value as Task);
  }
}
