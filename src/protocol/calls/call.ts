/** A request as a user wrote it, in the workbench or in an OpenAPI document. It is sent without conversion. */
import { invalidParams } from "../errors.ts";
import { stringifyExact } from "../exact-json.ts";
import { isObject } from "../json.ts";
import { type Binding, isStreaming, METHOD_NAMES, METHODS, type Method, type Version } from "../methods.ts";
import { toV03Params } from "../v03/calls.ts";

export interface Dialect {
  version: Version;
  binding: Binding;
}

export interface Call extends Dialect {
  /** The JSON-RPC URL, the REST base URL, or the gRPC authority as `http(s)://host:port`. */
  endpoint: string;
  /** The method's name in that version. HTTP+JSON and gRPC use this field; JSON-RPC uses the `method` in the body. */
  method: string;
  /** The whole envelope on JSON-RPC. On the other bindings, only the request. */
  body: unknown;
}

export interface HttpRequest {
  method: string;
  url: string;
  body?: string;
}

export function nameIn(version: Version, operation: Method): string | undefined {
  return version === "0.3" ? METHODS[operation].v03 : operation;
}

export function methodNames(version: Version): string[] {
  return METHOD_NAMES.flatMap((operation) => nameIn(version, operation) ?? []);
}

export function operationNamed(version: Version, name: unknown): Method | undefined {
  return typeof name === "string" ? METHOD_NAMES.find((operation) => nameIn(version, operation) === name) : undefined;
}

/** The operation that the call names, or `undefined` if its version has no such method. */
export function operationOf({ version, binding, method, body }: Call): Method | undefined {
  return operationNamed(version, binding === "JSONRPC" && isObject(body) ? body.method : method);
}

/** The request in a call's body. On JSON-RPC, that is the envelope's `params`. */
export function requestOf({ binding, body }: Pick<Call, "binding" | "body">): unknown {
  return binding === "JSONRPC" && isObject(body) ? body.params : body;
}

/** The tenant that a call's body names, or "". */
export function tenantOf(call: Pick<Call, "binding" | "body">): string {
  const request = requestOf(call);
  return isObject(request) && typeof request.tenant === "string" ? request.tenant : "";
}

/** Builds the body for a 1.0 request in this version and binding. `id` is the JSON-RPC id. */
export function bodyFor(
  { version, binding }: Dialect,
  operation: Method,
  request: object,
  id: string | number,
): object {
  if (binding !== "JSONRPC") return request;
  const params = version === "0.3" ? toV03Params(operation, request) : request;
  return { jsonrpc: "2.0", id, method: nameIn(version, operation), params };
}

/**
 * Builds an HTTP+JSON request. Fields that the path template names go into the path, and the rest into the body or the
 * query (§11.5).
 */
export function restRequest(
  base: string,
  verb: string,
  operation: Method,
  request: object,
  stringify: (body: object) => string = JSON.stringify,
): HttpRequest {
  const fields = new Map(Object.entries(request).filter(([, value]) => value !== undefined));
  if (fields.get("tenant") === "") fields.delete("tenant");
  const template = (fields.has("tenant") ? "/{tenant}" : "") + METHODS[operation].path;
  const path = template.replace(/\{(\w+)\}/g, (_, field: string) => {
    const value: unknown = fields.get(field);
    fields.delete(field);
    // URL parsers resolve "." and ".." even when they are encoded, and a lone surrogate cannot be encoded.
    if (typeof value === "string" && !/^\.{0,2}$|\p{Surrogate}/u.test(value)) return encodeURIComponent(value);
    throw invalidParams({ field, description: "must be an id" });
  });
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  if (verb === "POST") return { method: verb, url: url.href, body: stringify(Object.fromEntries(fields)) };
  for (const [name, value] of fields) url.searchParams.append(name, String(value));
  return { method: verb, url: url.href };
}

/** The Accept and Content-Type headers of a request. */
export function contentHeaders(binding: Binding, streams: boolean, { body }: HttpRequest): Record<string, string> {
  const json = binding === "JSONRPC" ? "application/json" : "application/a2a+json, application/json";
  const accept = streams ? "text/event-stream" : json;
  return body === undefined ? { accept } : { accept, "content-type": "application/json" };
}

/** Builds the HTTP request for a JSON-RPC or HTTP+JSON call. Throws if HTTP+JSON has no path for the call. */
export function httpRequestOf(call: Call): HttpRequest & { headers: Record<string, string> } {
  const operation = operationOf(call);
  const request =
    call.binding === "JSONRPC"
      ? { method: "POST", url: call.endpoint, body: stringifyExact(call.body ?? null) }
      : restRequestOf(call, operation);
  const streams = isStreaming(operation);
  return { ...request, headers: { "a2a-version": call.version, ...contentHeaders(call.binding, streams, request) } };
}

function restRequestOf({ endpoint, body }: Call, operation: Method | undefined): HttpRequest {
  if (!operation) throw invalidParams({ field: "method", description: "must be one of A2A 1.0" });
  return restRequest(
    endpoint,
    METHODS[operation].verbs[0] ?? "POST",
    operation,
    isObject(body) ? body : {},
    stringifyExact,
  );
}

/** The path of a method on gRPC. */
export function grpcPath(operation: Method): string {
  return `/lf.a2a.v1.A2AService/${operation}`;
}
