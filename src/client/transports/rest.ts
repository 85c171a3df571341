/** The HTTP+JSON binding (§11). */
import { contentHeaders, restRequest } from "../../protocol/calls/call.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { isStreaming, METHODS, type Method } from "../../protocol/methods.ts";
import { type HttpLink, httpFrames } from "./http-binding.ts";
import { fromRest } from "./remote-errors.ts";
import type { Attempt, Frame, Transport } from "./transport.ts";

export function restTransport(link: HttpLink): Transport {
  async function* attemptWith(verb: string, method: Method, request: object, attempt: Attempt): AsyncGenerator<Frame> {
    const http = restRequest(link.url, verb, method, request);
    const headers = { ...attempt.headers, ...contentHeaders("HTTP+JSON", isStreaming(method), http) };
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
