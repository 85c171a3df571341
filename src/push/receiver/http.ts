/** The receiver's two faces: on Request and Response, and on `node:http`. */
import type { IncomingMessage, ServerResponse } from "node:http";

export interface Incoming {
  method: string;
  /** With its query. The path is the host app's business. */
  url: string;
  header(name: string): string | undefined;
  /** Leaving the loop keeps the connection open, for the refusal. */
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
    // The host app may have answered meanwhile, at a timeout of its own.
    if (!response.headersSent) response.writeHead(status, headers).end(body);
  };
}

/** A body parser in front has drained the stream. Errand signs what `JSON.stringify` wrote, so that gives it back. */
function parsedBody({ rawBody, body }: IncomingMessage & { rawBody?: unknown; body?: unknown }): Uint8Array {
  const kept = rawBody ?? body;
  if (kept instanceof Uint8Array) return kept;
  return Buffer.from(typeof kept === "string" ? kept : JSON.stringify(kept));
}
