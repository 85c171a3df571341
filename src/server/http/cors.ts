import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { API_KEY_HEADER } from "../../protocol/methods.ts";

const CORS = {
  allowMethods: ["GET", "POST", "DELETE"],
  allowHeaders: [
    "Authorization",
    API_KEY_HEADER,
    "Content-Type",
    "traceparent",
    "tracestate",
    "A2A-Version",
    "A2A-Extensions",
    "X-A2A-Extensions",
    "Last-Event-ID",
    "If-None-Match",
    "If-Range",
    "Range",
    "Content-Digest",
  ],
  exposeHeaders: [
    "A2A-Extensions",
    "X-A2A-Extensions",
    "Content-Disposition",
    "Content-Range",
    "ETag",
    "Retry-After",
    "WWW-Authenticate",
  ],
  maxAge: 600,
};

/** Lets the pages of these origins call the server, and read the headers of its responses. */
export function corsFor(origins: string[]): MiddlewareHandler {
  return cors({ ...CORS, origin: origins });
}
