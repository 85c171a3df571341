/** One request as a person writes it down, in the workbench or in a document. Nothing converts it on its way. */
import { invalidParams } from "../errors.ts";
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
  /** By that version's name. HTTP+JSON and gRPC go by it, and JSON-RPC by the body's. */
  method: string;
  /** A whole envelope on JSON-RPC, and else the bare request. */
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

/** What the call asks for, if its version has a method of that name. */
export function operationOf({ version, binding, method, body }: Call): Method | undefined {
  return operationNamed(version, binding === "JSONRPC" && isObject(body) ? body.method : method);
}

/** The body that carries a 1.0 request in this dialect. `id` is the envelope's. */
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

/** The fields that the path names go into it, and the others into the body or the query (§11.5). */
export function restRequest(base: string, verb: string, operation: Method, request: object): HttpRequest {
  const fields = new Map(Object.entries(request).filter(([, value]) => value !== undefined));
  if (fields.get("tenant") === "") fields.delete("tenant");
  const template = (fields.has("tenant") ? "/{tenant}" : "") + METHODS[operation].path;
  const path = template.replace(/\{(\w+)\}/g, (_, field: string) => {
    const value: unknown = fields.get(field);
    fields.delete(field);
    // No encoding keeps a URL parser from reading dots as a step up or aside, and half a surrogate pair has none.
    if (typeof value === "string" && !/^\.{0,2}$|\p{Surrogate}/u.test(value)) return encodeURIComponent(value);
    throw invalidParams({ field, description: "must be an id" });
  });
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  if (verb === "POST") return { method: verb, url: url.href, body: JSON.stringify(Object.fromEntries(fields)) };
  for (const [name, value] of fields) url.searchParams.append(name, String(value));
  return { method: verb, url: url.href };
}

/** The headers that say what a request holds, and what it takes in return. */
export function contentHeaders(binding: Binding, streams: boolean, { body }: HttpRequest): Record<string, string> {
  const json = binding === "JSONRPC" ? "application/json" : "application/a2a+json, application/json";
  const accept = streams ? "text/event-stream" : json;
  return body === undefined ? { accept } : { accept, "content-type": "application/json" };
}

/** What goes out for a call on one of the HTTP bindings. It throws where HTTP+JSON has no path for it. */
export function httpRequestOf(call: Call): HttpRequest & { headers: Record<string, string> } {
  const operation = operationOf(call);
  const request =
    call.binding === "JSONRPC"
      ? { method: "POST", url: call.endpoint, body: JSON.stringify(call.body ?? null) }
      : restRequestOf(call, operation);
  const streams = isStreaming(operation);
  return { ...request, headers: { "a2a-version": call.version, ...contentHeaders(call.binding, streams, request) } };
}

function restRequestOf({ endpoint, body }: Call, operation: Method | undefined): HttpRequest {
  if (!operation) throw invalidParams({ field: "method", description: "must be one of A2A 1.0" });
  return restRequest(endpoint, METHODS[operation].verbs[0] ?? "POST", operation, isObject(body) ? body : {});
}

/** The path of a method on gRPC. */
export function grpcPath(operation: Method): string {
  return `/lf.a2a.v1.A2AService/${operation}`;
}
