/** The app on `node:http`: as a handler for a server of the user's, and on a port of its own. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { A2AError } from "../../protocol/errors.ts";
import { within } from "../../runtime/timeout.ts";
import { cannotListen, LAST_RESPONSES, type Listener } from "../listener.ts";
import type { App } from "./app.ts";
import { toResponse } from "./exchange.ts";
import { restFailure } from "./rest.ts";

/** Longer than the 60 s after which load balancers drop an idle connection, so that they never reuse a closed one. */
const KEEP_ALIVE = 75_000;

export type NodeHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

export function nodeHandler(app: App): NodeHandler {
  const listener = getRequestListener((request, { outgoing }) => app.fetch(request, outgoing as ServerResponse), {
    // The process is the user's, and so are its global Request and Response.
    overrideGlobalObjects: false,
    errorHandler: () =>
      toResponse(restFailure(new A2AError("INVALID_REQUEST", "The request's URL or Host header is not valid."))),
  });
  return (request, response, next) => {
    if (next && !app.owns(request.url?.split("?", 1)[0] ?? "")) return next();
    // A body parser in front has drained the stream. The adapter reads `rawBody` in its place.
    if (request.readableEnded && "body" in request && !("rawBody" in request)) {
      const { body = "" } = request;
      const rawBody = Buffer.isBuffer(body)
        ? body
        : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
      Object.assign(request, { rawBody });
    }
    void listener(request, response);
  };
}

export async function listenHttp(handler: NodeHandler, host: string, port: number): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, handler);
  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch((error: unknown) => {
    throw cannotListen(host, port, "--port", error);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      // A connection whose last response is still being written falls idle only after `close` has looked.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      await within(LAST_RESPONSES, closed);
      clearInterval(sweep);
      server.closeAllConnections();
      await closed;
    },
  };
}
