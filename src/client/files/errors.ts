import { A2AError } from "../../protocol/errors.ts";
import { isObject, tryParseJson } from "../../protocol/json.ts";
import type { HttpResponse } from "../transports/http.ts";
import { fromHttp, fromRest } from "../transports/remote-errors.ts";

const MAX_ERROR_BYTES = 2 ** 20;

/** The error in a response of the file routes, which use the format of HTTP+JSON. */
export async function errorOf(response: HttpResponse, expected: string): Promise<A2AError> {
  const body = await response.text(MAX_ERROR_BYTES);
  const json = tryParseJson(body);
  return isObject(json) && isObject(json.error)
    ? fromRest(json.error, response, false)
    : fromHttp(response, body, expected);
}

/** The bytes that arrived are not those that were sent. */
export function damaged(message: string): A2AError {
  return new A2AError("INVALID_AGENT_RESPONSE", message, { metadata: { cause: "damaged" } });
}

export function isDamaged(error: unknown): boolean {
  return error instanceof A2AError && error.metadata.cause === "damaged";
}
