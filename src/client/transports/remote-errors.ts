/** Converts an agent's error, from any binding, to an `A2AError`. */
import { A2AError, type A2AErrorCode, ERROR_MAPPING } from "../../protocol/errors.ts";
import { type FieldViolation, isObject, quote, tryParseJson } from "../../protocol/json.ts";
import { BAD_REQUEST, ERROR_INFO } from "../../protocol/wire-errors.ts";
import { excerpt, wordsIn } from "../agent-words.ts";
import type { HttpResponse } from "./http.ts";

const MAX_MESSAGE_LENGTH = 2000;
const CODES = Object.keys(ERROR_MAPPING) as A2AErrorCode[];

/** These HTTP statuses have a fixed meaning whatever the body says, because they may come from a proxy. */
const BY_STATUS: Record<number, A2AErrorCode> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  407: "PERMISSION_DENIED",
  408: "UNAVAILABLE",
  413: "REQUEST_TOO_LARGE",
  429: "RATE_LIMITED",
  502: "UNAVAILABLE",
  503: "UNAVAILABLE",
  504: "UNAVAILABLE",
};

interface RemoteErrorFields {
  message: unknown;
  /** `google.rpc` details as JSON. */
  details: unknown;
  /** What the binding's own code means, for when no `ErrorInfo` has a known reason. */
  fallback: A2AErrorCode;
  retryAfter?: number;
}

export function remoteError({ message, details, fallback, retryAfter }: RemoteErrorFields): A2AError {
  const all = (Array.isArray(details) ? details : [details]).filter(isObject);
  const info = all.find((detail) => detail["@type"] === ERROR_INFO);
  const fields: unknown = all.find((detail) => detail["@type"] === BAD_REQUEST)?.fieldViolations;
  const violations = (Array.isArray(fields) ? fields : [])
    .filter(isObject)
    .map(({ field, description }): FieldViolation => ({ field: plain(field), description: plain(description) }));
  const metadata = Object.entries(isObject(info?.metadata) ? info.metadata : {}).map(([key, value]) => [
    key,
    plain(value),
  ]);
  const code = CODES.find((known) => known === info?.reason) ?? fallback;
  const text = plain(message) || `The agent answered with ${code}, and gave no reason.`;
  return new A2AError(code, text, { violations, metadata: Object.fromEntries(metadata), retryAfter });
}

function plain(value: unknown): string {
  return typeof value === "string" ? value.slice(0, MAX_MESSAGE_LENGTH) : "";
}

export function fromJsonRpc(error: Record<string, unknown>, response: HttpResponse): A2AError {
  const known = CODES.find(
    (code) => ERROR_MAPPING[code].jsonRpc === error.code && !("transport" in ERROR_MAPPING[code]),
  );
  const fallback = BY_STATUS[response.status] ?? known ?? "INTERNAL_ERROR";
  return remoteError({ message: error.message, details: error.data, fallback, retryAfter: retryAfterOf(response) });
}

/** `ofTask` says that the path named a task, so a 404 without details means that the task was not found. */
export function fromRest(error: Record<string, unknown>, response: HttpResponse, ofTask: boolean): A2AError {
  // In a stream the response's own status is 200.
  const status = response.status < 300 && typeof error.code === "number" ? error.code : response.status;
  const fallback = status === 404 && ofTask ? "TASK_NOT_FOUND" : codeOfStatus(status);
  return remoteError({ message: error.message, details: error.details, fallback, retryAfter: retryAfterOf(response) });
}

/** The error for a response that is not in the protocol's format. */
export function fromHttp(response: HttpResponse, body: string, expected: string): A2AError {
  const { url, status, redirect } = response;
  const start = `${url} answered HTTP ${status}`;
  if (redirect !== undefined) {
    const message = `${url} redirects to ${redirect}. That redirect is not followed: the card must give the final address.`;
    return new A2AError("INVALID_AGENT_RESPONSE", message);
  }
  const sent = describeBody(response, body);
  const message = `${start} with ${sent}, not ${expected}.`;
  const fix =
    status === 401 || status === 403
      ? "Check the credentials."
      : "Check the address in the card, and any proxy on the way.";
  const code = BY_STATUS[status] ?? (status === 405 ? "METHOD_NOT_FOUND" : "INVALID_AGENT_RESPONSE");
  return new A2AError(code, `${message} ${fix}`, {
    metadata: { httpStatus: String(status), httpBody: sent },
    retryAfter: retryAfterOf(response),
  });
}

export function describeBody({ type }: HttpResponse, body: string): string {
  if (body.trim() === "") return "an empty body";
  if (type !== "text/html" && !/^\s*<(!doctype html|html|head|title|body)/i.test(body))
    return `${type || "a body of no type"} (${excerpt(wordsIn(tryParseJson(body)) ?? body.trim())})`;
  const title = /<title>([^<]+)/i.exec(body.slice(0, 10_000))?.[1]?.trim();
  return title ? `an HTML page titled ${quote(title)}` : "an HTML page";
}

export function codeOfStatus(status: number): A2AErrorCode {
  if (status === 404 || status === 405) return "METHOD_NOT_FOUND";
  if (status === 415) return "CONTENT_TYPE_NOT_SUPPORTED";
  return BY_STATUS[status] ?? (status >= 400 && status < 500 ? "INVALID_PARAMS" : "INTERNAL_ERROR");
}

/** The Retry-After header in milliseconds. It may hold seconds or a date. */
function retryAfterOf({ headers }: HttpResponse): number | undefined {
  const value = headers.get("retry-after")?.trim() ?? "";
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
