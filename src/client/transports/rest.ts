/** The HTTP+JSON binding (§11). */
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { METHODS, type Method } from "../../protocol/methods.ts";
import type { HttpRequest } from "./http.ts";
import { type HttpLink, httpFrames } from "./http-binding.ts";
import { fromRest } from "./remote-errors.ts";
import { type Attempt, type Frame, isStreaming, type Transport } from "./transport.ts";

export function restTransport(link: HttpLink): Transport {
  async function* attemptWith(verb: string, method: Method, request: object, attempt: Attempt): AsyncGenerator<Frame> {
    const http = toHttp(link.url, verb, method, request);
    const accept = isStreaming(method) ? "text/event-stream" : "application/a2a+json, application/json";
    const headers = { ...attempt.headers, accept, ...(http.body && { "content-type": "application/json" }) };
    const frames = httpFrames(link, http, { ...attempt, headers }, "an A2A response");
    for await (const { json, id, response, refuse } of frames) {
      if (isObject(json) && isObject(json.error))
        throw fromRest(json.error, response, METHODS[method].path.includes("{"));
      if (response.status >= 300 || (json === undefined && verb !== "DELETE")) return refuse();
      yield { json, id };
    }
  }

  return {
    async *exchange(method, request, attempt) {
      const [verb = "POST", other] = METHODS[method].verbs;
      try {
        yield* attemptWith(verb, method, request, attempt);
      } catch (error) {
        if (other === undefined || !(error instanceof A2AError && error.code === "METHOD_NOT_FOUND")) throw error;
        yield* attemptWith(other, method, request, attempt);
      }
    },
  };
}

/** The fields that the path names go into it, and the others into the body or the query (§11.5). */
function toHttp(base: string, verb: string, method: Method, request: object): HttpRequest {
  const fields = new Map(Object.entries(request).filter(([, value]) => value !== undefined));
  const template = (fields.has("tenant") ? "/{tenant}" : "") + METHODS[method].path;
  const path = template.replace(/\{(\w+)\}/g, (_, field: string) => {
    const value: unknown = fields.get(field);
    fields.delete(field);
    // No encoding keeps a URL parser from reading these as a step up or aside.
    if (typeof value === "string" && !/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
    throw invalidParams({ field, description: "must be an id" });
  });
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  if (verb === "POST") return { method: verb, url: url.href, body: JSON.stringify(Object.fromEntries(fields)) };
  for (const [name, value] of fields) url.searchParams.append(name, String(value));
  return { method: verb, url: url.href };
}
