/** The code that JSON-RPC and HTTP+JSON share: sends a request, and reads one JSON value or a stream of them. */

import type { HttpRequest } from "../../protocol/calls/call.ts";
import { quote } from "../../protocol/json.ts";
import type { Method } from "../../protocol/methods.ts";
import type { Fetch } from "../options.ts";
import type { Tap } from "../tap.ts";
import { type HttpResponse, send } from "./http.ts";
import { fromHttp } from "./remote-errors.ts";
import { type Attempt, type Frame, invalidResponse } from "./transport.ts";

export interface HttpLink {
  url: string;
  fetch: Fetch;
  tap: Tap;
  maxResponseBytes: number;
}

/** Sends one HTTP request for a call, and yields the results in its response. */
export type Reader = (method: Method, request: object, http: HttpRequest, attempt: Attempt) => AsyncIterable<Frame>;

interface HttpFrame extends Frame {
  response: HttpResponse;
  /** Throws the error for JSON that is not in the binding's form. */
  refuse(): never;
}

/**
 * Yields the JSON values of the response. Any body that is not SSE is parsed as JSON, because agents send JSON as
 * text/plain, and answer a streaming request with one value.
 */
export async function* httpFrames(
  link: HttpLink,
  request: HttpRequest,
  attempt: Attempt,
  expected: string,
): AsyncGenerator<HttpFrame> {
  const response = await send(link.fetch, link.tap, request, attempt);
  if (response.type === "text/event-stream") {
    for await (const { id, data } of response.events(link.maxResponseBytes)) {
      // Some servers send empty events as heartbeats.
      if (data.trim() === "") continue;
      const refuse = (): never => {
        throw invalidResponse(`An event from ${response.url} is not ${expected}: ${quote(data)}.`);
      };
      yield { json: parse(data, refuse), id: id || undefined, response, refuse };
    }
    if (response.status >= 300) throw fromHttp(response, "", expected);
    return;
  }
  const body = await response.text(link.maxResponseBytes);
  const refuse = (): never => {
    throw fromHttp(response, body, expected);
  };
  if (response.redirect !== undefined) refuse();
  yield { json: body.trim() === "" ? undefined : parse(body, refuse), response, refuse };
}

function parse(text: string, refuse: () => never): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return refuse();
  }
}
