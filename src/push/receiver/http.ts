/** The receiver's two adapters: for Request and Response, and for `node:http`. */
import type { IncomingMessage, ServerResponse } from "node:http";

export interface Incoming {
  method: string;
  /** Includes the query. The receiver ignores the path, which the host app routes by. */
  url: string;
  header(name: string): string | undefined;
  /** Leaving the loop keeps the connection open, so that an error response can be sent. */
  body(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Never rejects. */
export type Respond = (request: Incoming) => Promise<Answer>;

export function fetchHandler(respond: Respond): (request: Request) => Promise<Response> {
  return async (request) => {
    const { body, ...init } = await respond({
      method: request.method,
      url: request.url,
      header: (name) => request.headers.get(name) ?? undefined,
      body: () => request.body?.values({ preventCancel: true }) ?? [],
    });
    return new Response(body, init);
  };
}

export function nodeHandler(respond: Respond): (request: IncomingMessage, response: ServerResponse) => void {
  return async (request, response) => {
    const { status, headers, body } = await respond({
      method: request.method ?? "",
      url: request.url ?? "",
      header: (name) => request.headers[name]?.toString(),
      body: () => (request.readableEnded ? [parsedBody(request)] : request.iterator({ destroyOnReturn: false })),
    });
    // A sender may not read the answer until it has written the whole body.
    request.resume();
    // The host app may have responded already, after its own timeout.
    if (!response.headersSent) response.writeHead(status, headers).end(body);
  };
}

/**
 * Rebuilds the body after a body parser has consumed the stream. Errand signs the output of `JSON.stringify`, so
 * serializing again gives the same bytes.
 */
function parsedBody({ rawBody, body }: IncomingMessage & { rawBody?: unknown; body?: unknown }): Uint8Array {
  const kept = rawBody ?? body;
  if (kept instanceof Uint8Array) return kept;
  return Buffer.from(typeof kept === "string" ? kept : JSON.stringify(kept));
}
