/** The operator API's error responses. */
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { logWithReference } from "../../engine/failures.ts";
import { DamagedTask } from "../../engine/storage.ts";
import { withLinksHidden } from "../../features/credentials/links.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import { errorHeaders } from "../http/exchange.ts";

export function errorResponse(context: Context, thrown: unknown, log: Logger): Response {
  const error = thrown instanceof A2AError ? thrown : internalError(thrown, log);
  return context.json(errorBody(error), ERROR_MAPPING[error.code].http as ContentfulStatusCode, errorHeaders(error));
}

export function errorBody({ code, message }: A2AError): object {
  return { error: { code, message: withLinksHidden(message) } };
}

export function internalError(error: unknown, log: Logger): A2AError {
  if (error instanceof DamagedTask)
    return new A2AError("INTERNAL_ERROR", `${error.message} Restore the row, or erase the task.`);
  const reference = logWithReference(log, {}, error, "An operator's request failed");
  return new A2AError(
    "INTERNAL_ERROR",
    `The request failed. The cause is in the log under the reference ${reference}.`,
  );
}
