import { parseDuration } from "../../protocol/duration.ts";
import { isObject } from "../../protocol/json.ts";

const MAX_CAUSES = 4;

/** The milliseconds that an error, or one of its causes, asks to wait: by its `retryAfter`, or by a response's header. */
export function retryAfterOf(thrown: unknown, now: number): number | undefined {
  for (let error = thrown, depth = 0; isObject(error) && depth < MAX_CAUSES; error = error.cause, depth++) {
    const { retryAfter, responseHeaders, response } = error;
    const headers = error.headers ?? responseHeaders ?? (isObject(response) ? response.headers : undefined);
    const wait = fromHeaders(headers, now) ?? fromField(retryAfter, now);
    if (wait !== undefined) return Math.max(0, Math.ceil(wait));
  }
  return undefined;
}

function fromHeaders(headers: unknown, now: number): number | undefined {
  if (!isObject(headers)) return undefined;
  const get = (name: string): unknown =>
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  const ms = String(get("retry-after-ms"));
  return /^\d{1,12}(\.\d+)?$/.test(ms) ? Number(ms) : fromHeaderValue(String(get("retry-after")), now);
}

/** Seconds, or a date. */
function fromHeaderValue(text: string, now: number): number | undefined {
  if (/^\s*\d{1,9}(\.\d+)?\s*$/.test(text)) return Number(text) * 1000;
  const at = /\d{4}/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(at) ? undefined : at - now;
}

/** A duration, a Date, or the text of the header. */
function fromField(value: unknown, now: number): number | undefined {
  if (value instanceof Date) return value.getTime() - now || undefined;
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  try {
    return (typeof value === "string" ? fromHeaderValue(value, now) : undefined) ?? parseDuration(value, "retryAfter");
  } catch {
    return undefined;
  }
}
