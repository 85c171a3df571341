/** The app on `node:http`: as a handler for a server of the user's, and on a port of its own. */

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { type ParsedUrlQueryInput, stringify } from "node:querystring";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { within } from "../../net/timeout.ts";
import { A2AError } from "../../protocol/errors.ts";
import { essence } from "../../protocol/media-types.ts";
import { CLIENT_TIMEOUT_MS, CLOSE_WAIT_MS, cannotListen, type Listener, REQUEST_TIMEOUT_FACTOR } from "../listener.ts";
import type { Tls } from "../tls.ts";
import type { App } from "./app.ts";
import { rememberCertificate } from "./client-certificates.ts";
import { toResponse } from "./exchange.ts";
import { restFailure } from "./rest.ts";
import { onClientError } from "./slow-requests.ts";

/** Longer than the 60 s after which load balancers drop an idle connection, so that they never reuse a closed one. */
const KEEP_ALIVE_MS = 75_000;

type NodeHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

export function nodeHandler(app: App): NodeHandler {
  const listener = getRequestListener((request, { outgoing }) => app.fetch(request, outgoing as ServerResponse), {
    // The process belongs to the user, so its global Request and Response are left alone.
    overrideGlobalObjects: false,
    errorHandler: () =>
      toResponse(restFailure(new A2AError("INVALID_REQUEST", "The request's URL or Host header is not valid."))),
  });
  return (request, response, next) => {
    if (next && !app.owns(request.url?.split("?", 1)[0] ?? "")) return next();
    // A body parser in front has drained the stream. The adapter reads `rawBody` in its place.
    if (request.readableEnded && "body" in request && !("rawBody" in request)) {
      Object.assign(request, { rawBody: bytesOf(request.body, request.headers["content-type"]) });
    }
    void listener(request, response);
  };
}

function bytesOf(body: unknown = "", type = ""): Buffer {
  if (Buffer.isBuffer(body)) return body;
  if (typeof body === "string") return Buffer.from(body);
  const isForm = essence(type) === "application/x-www-form-urlencoded";
  return Buffer.from(isForm ? stringify(body as ParsedUrlQueryInput) : JSON.stringify(body));
}

interface ListenOptions {
  host: string;
  port: number;
  tls?: Tls;
  /** What sets the port, for the error. */
  flag?: string;
  clientTimeout?: number;
  onConnection?: () => void;
}

/** For an app that has a port to itself. */
export function listenApp(app: Hono, options: ListenOptions): Promise<Listener> {
  const handler = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return listenHttp((request, response) => void handler(request, response), options);
}

/** Drops an idle connection only if the client is the one that stalls. */
function dropIfStalled(this: ServerResponse, socket: Socket): void {
  if (!this.req.complete || socket.writableLength > 0) socket.destroy();
}

export async function listenHttp(
  handler: NodeHandler,
  { host, port, tls, flag = "--port or PORT", clientTimeout = CLIENT_TIMEOUT_MS, onConnection }: ListenOptions,
): Promise<Listener> {
  const options = {
    keepAliveTimeout: KEEP_ALIVE_MS,
    handshakeTimeout: clientTimeout,
    headersTimeout: clientTimeout,
    requestTimeout: clientTimeout * REQUEST_TIMEOUT_FACTOR,
    connectionsCheckingInterval: Math.ceil(clientTimeout / 4),
    // A blocking call is silent, so only TCP's probes can find that its caller's machine has gone.
    keepAlive: true,
    keepAliveInitialDelay: clientTimeout,
  };
  const watched: NodeHandler = (request, response) => handler(request, response.on("timeout", dropIfStalled));
  const server = tls
    ? createSecureServer({ ...options, ...tls }, watched).prependListener("secureConnection", rememberCertificate)
    : createServer(options, watched);
  server.timeout = clientTimeout;
  server.on("clientError", onClientError);
  if (onConnection) server.on("connection", onConnection);
  // `closeAllConnections` does not know of those that are still in their handshake.
  const sockets = new Set<Socket>();
  if (tls) server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch((error: unknown) => {
    throw cannotListen(host, port, flag, error);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      // A connection that is still writing its last response becomes idle only after `close` has checked.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      await within(CLOSE_WAIT_MS, closed);
      clearInterval(sweep);
      server.closeAllConnections();
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
