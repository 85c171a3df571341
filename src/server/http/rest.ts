/** The HTTP+JSON binding (§11). */

import { A2AError, ERROR_MAPPING, invalidParams } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { METHOD_NAMES, METHODS, type Method } from "../../protocol/methods.ts";
import { toRestError } from "../../protocol/wire-errors.ts";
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

/** Every path may start with a tenant; those without one are tried first. An id ends at a colon, where a verb starts. */
const ROUTES = ["", "/{tenant}"].flatMap((start) =>
  METHOD_NAMES.map((method) => ({
    method,
    verbs: METHODS[method].verbs as readonly string[],
    pattern: new RegExp(`^${(start + METHODS[method].path).replace(/\{(\w+)\}/g, "(?<$1>[^/:]+)")}/?$`),
  })),
);

/** `path` is what follows `/rest`, still percent-encoded. */
export async function handleRest(context: HttpContext, exchange: Exchange, path: string): Promise<Reply> {
  const { service, settings } = context;
  const { request, url, address, memory } = exchange;
  const headers: Record<string, string> = { "content-type": responseType(request.headers.get("accept") ?? "") };
  try {
    const caller = await service.admit(exchange);
    memory.countAgainst(caller);
    const version = service.negotiate("HTTP+JSON", serviceParameter(exchange, "A2A-Version"));
    const found = findRoute(request.method, path);
    if ("allowed" in found) {
      const { error } = toRestError(
        new A2AError("INVALID_REQUEST", `${quote(path)} takes ${found.allowed}, not ${request.method}.`),
      );
      return jsonResponse({ error: { ...error, code: 405 } }, 405, { ...headers, allow: found.allowed });
    }
    const given = request.method === "POST" ? ((await readJson(exchange, settings.limits)) ?? {}) : readQuery(url);
    if (!isObject(given)) throw invalidParams({ field: "body", description: "must be one JSON object" });
    const outgoing = await service.handle({
      address,
      method: found.method,
      params: { ...given, ...found.fields },
      version,
      caller,
      extensions: serviceParameter(exchange, "A2A-Extensions"),
      lastEventId: request.headers.get("last-event-id") ?? undefined,
      trace: readTraceContext((name) => request.headers.get(name)),
      signal: () => request.signal,
      memory: memory.read,
    });
    const active = outgoing.extensions.length > 0 ? { "A2A-Extensions": outgoing.extensions.join(", ") } : undefined;
    if (!outgoing.stream) return jsonResponse(outgoing.value, 200, { ...headers, ...active });
    return sseResponse(outgoing.stream, {
      headers: active ?? {},
      heartbeat: settings.heartbeat,
      memory,
      data: ({ update }) => update,
      error: (error) => toRestError(service.explain(error)),
    });
  } catch (thrown) {
    return restFailure(service.explain(thrown), headers);
  }
}

export function restFailure(error: A2AError, headers?: Record<string, string>): Reply {
  return jsonResponse(toRestError(error), ERROR_MAPPING[error.code].http, { ...headers, ...errorHeaders(error) });
}

function responseType(accept: string): string {
  return /application\/json/i.test(accept) && !/a2a\+json/i.test(accept) ? "application/json" : "application/a2a+json";
}

function findRoute(
  verb: string,
  path: string,
): { method: Method; fields: Record<string, string> } | { allowed: string } {
  // Some HTTP clients encode the colon of a custom verb.
  const plain = path.replace(/%3A(?=(send|stream|cancel|subscribe)$)/i, ":");
  const matches = ROUTES.filter(({ pattern }) => pattern.test(plain));
  const route = matches.find(({ verbs }) => verbs.includes(verb));
  if (route) {
    const fields = Object.entries(route.pattern.exec(plain)?.groups ?? {}).map(([name, value]) => [
      name,
      decode(name, value),
    ]);
    return { method: route.method, fields: Object.fromEntries(fields) };
  }
  if (matches.length > 0) return { allowed: [...new Set(matches.flatMap(({ verbs }) => verbs))].join(", ") };
  const known = [...new Set(METHOD_NAMES.map((method) => METHODS[method].path))].join(", ");
  throw new A2AError("METHOD_NOT_FOUND", `HTTP+JSON has no path ${quote(path)}. Its paths are ${known}.`);
}

function decode(field: string, value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw invalidParams({ field, description: "is not valid percent-encoded UTF-8" });
  }
}

/** An empty parameter is an absent one. A repeated one becomes a list, which the schemas refuse for a single field. */
function readQuery({ search }: URL): Record<string, unknown> {
  const given = new Map<string, unknown[]>();
  // URLSearchParams would read a broken escape as U+FFFD.
  const query = search.slice(1).replaceAll("+", " ");
  for (const [, encodedName = "", value = ""] of query.matchAll(/(?:^|&)([^&=]+)=([^&]+)/g)) {
    const name = decode("query", encodedName);
    const values = given.get(name) ?? [];
    values.push(readParameter(name, decode(name.slice(0, 100), value)));
    given.set(name, values);
  }
  return Object.fromEntries(Array.from(given, ([name, values]) => [name, values.length > 1 ? values : values[0]]));
}

/** A query has only text (§11.5). The schemas read digits as numbers by themselves, but not as enums, nor words as flags. */
function readParameter(name: string, value: string): unknown {
  if (name === "status" && /^\d+$/.test(value)) return Number(value);
  const isFlag = /^include_?[aA]rtifacts$/.test(name) && /^(true|false)$/i.test(value);
  return isFlag ? value.toLowerCase() === "true" : value;
}
