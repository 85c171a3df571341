/** The HTTP+JSON binding (§11). */
import { contentHeaders, restRequest } from "../../protocol/calls/call.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { isStreaming, METHODS, type Method } from "../../protocol/methods.ts";
import { type HttpLink, httpFrames, type Reader } from "./http-binding.ts";
import { fromRest } from "./remote-errors.ts";
import type { Attempt, Frame, Transport } from "./transport.ts";

function strictReader(link: HttpLink): Reader {
  return async function* (method, _request, http, attempt) {
    for await (const { json, id, response, refuse } of httpFrames(link, http, attempt, "an A2A response")) {
      if (isObject(json) && isObject(json.error))
        throw fromRest(json.error, response, METHODS[method].path.includes("{"));
      if (response.status >= 300 || (json === undefined && http.method !== "DELETE")) return refuse();
      yield { json, id };
    }
  };
}

export function restTransport(link: HttpLink, read = strictReader(link)): Transport {
  function attemptWith(verb: string, method: Method, request: object, attempt: Attempt): AsyncIterable<Frame> {
    const http = restRequest(link.url, verb, method, request);
    const headers = { ...attempt.headers, ...contentHeaders("HTTP+JSON", isStreaming(method), http) };
    return read(method, request, http, { ...attempt, headers });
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
