/** Finds the result or the error in a payload, with or without the envelope of its binding. */
import { A2AError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { excerpt, wordsIn } from "../agent-words.ts";
import type { HttpResponse } from "../transports/http.ts";
import { fromHttp, fromJsonRpc, fromRest } from "../transports/remote-errors.ts";
import { invalidResponse } from "../transports/transport.ts";
import type { Payload } from "./framing.ts";

const KEEP_ALIVE = /^(ping|pong|heartbeat|keep-?_?alive|connected)$/i;
const END_MARK = /^\[?(done|end|close)\]?$/i;
const CONTENT_FIELDS = ["status", "parts", "artifact", "task", "statusUpdate", "artifactUpdate", "result"];

/** Whether the event only keeps the connection alive, or marks the stream's end. */
export function isFiller({ text, json, event = "", isEvent }: Payload): boolean {
  if (!isEvent || event === "error") return false;
  const isMark = (word: unknown): boolean => typeof word === "string" && (KEEP_ALIVE.test(word) || END_MARK.test(word));
  if (!isObject(json)) return text.trim() === "" || isMark(text.trim()) || KEEP_ALIVE.test(event);
  const { jsonrpc: _, id: _id, ...fields } = json;
  if (Object.values(fields).every((value) => value === null)) return true;
  if (json.error || isObject(json.message) || CONTENT_FIELDS.some((name) => isObject(json[name]))) return false;
  return [event, json.type, json.kind].some(isMark);
}

export interface Expectation {
  isRpc: boolean;
  /** The path names a task, so a 404 means that the task was not found. */
  ofTask: boolean;
  mayBeEmpty: boolean;
}

/** The payload's result. Throws the agent's error, or one that says what was sent instead. */
export function resultIn(
  payload: Payload,
  response: HttpResponse,
  { isRpc, ofTask, mayBeEmpty }: Expectation,
): unknown {
  const { text, json, event, isEvent } = payload;
  const expected = isRpc ? "a JSON-RPC response" : "an A2A response";
  const result = isObject(json) && "result" in json ? json.result : json;
  const error = errorIn(json) ?? errorIn(result) ?? (event === "error" ? (json ?? text) : undefined);
  if (isObject(error)) {
    const fields = { ...error, message: wordsIn(error) };
    const hasRpcCode = typeof error.code === "number" && error.code < 0;
    throw isRpc || hasRpcCode ? fromJsonRpc(fields, response) : fromRest(fields, response, ofTask);
  }
  if (response.status >= 300) throw fromHttp(response, text, expected);
  if (error !== undefined) throw new A2AError("INTERNAL_ERROR", wordsIn(json) ?? excerpt(error));
  if (json !== undefined || (mayBeEmpty && text.trim() === "")) return result;
  if (!isEvent) throw fromHttp(response, text, expected);
  throw invalidResponse(`An event from ${response.url} is not ${expected}: ${excerpt(text)}.`);
}

/** Some servers write every field of the envelope, so an empty error beside a result is ignored. */
function errorIn(value: unknown): unknown {
  if (!isObject(value) || !value.error || isObject(value.status)) return undefined;
  const isEmpty = isObject(value.error) && !value.error.code && !value.error.message;
  return isEmpty && value.result ? undefined : value.error;
}
