/** Adapts a route's function, which takes an `Exchange` and gives a `Reply`, to Hono and to Node's own response. */
import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Directory } from "../directory.ts";
import { hostCheckFor } from "../exposure.ts";
import type { Settings } from "../options-schema.ts";
import { RequestMemory } from "../request-memory.ts";
import { certificateOf } from "./client-certificates.ts";
import { type Exchange, type Reply, toResponse } from "./exchange.ts";
import { SseBody } from "./sse.ts";

export type Env = { Bindings: { outgoing?: ServerResponse } };

type Handle = (exchange: Exchange, path: string) => Reply | Promise<Reply>;

/** Returns the function that makes a Hono handler from a route's function. */
export function routeAdapter(
  settings: Settings,
  directory: Directory,
): (handle: Handle) => (c: Context<Env>) => Promise<Response> {
  const hasCors = settings.corsOrigins.length > 0;
  const checkHost = hostCheckFor(settings);

  const exchangeOf = ({ req, env }: Context<Env>): Exchange => {
    const host = req.header("host");
    const url = new URL(req.url);
    // A host app may give a Request with no such header, as on HTTP/2.
    checkHost?.(host ?? url.host, (name) => req.header(name));
    const id = req.param("agent");
    const mounted = id === undefined ? undefined : directory.find(id);
    if (id !== undefined && !mounted) {
      const metadata = { unknownAgent: id };
      throw new A2AError("METHOD_NOT_FOUND", `There is no agent ${quote(id)} here.`, { metadata });
    }
    const certificate = certificateOf(env.outgoing?.req.socket);
    return {
      request: req.raw,
      headers: req.raw.headers,
      url,
      address: { mounted, host },
      certificate,
      incoming: env.outgoing?.req,
      memory: new RequestMemory(),
    };
  };

  return (handle) => async (c) => {
    const exchange = exchangeOf(c);
    const { outgoing } = c.env;
    let reply: Reply | undefined;
    try {
      reply = await handle(exchange, c.req.path);
    } finally {
      keepUntilSent(exchange.memory, reply?.body, outgoing);
    }
    const { status, headers, body } = reply;
    // Middleware adds its headers to a Response.
    if (!outgoing || hasCors || body === null || c.req.method === "HEAD") return toResponse(reply);
    if (typeof body !== "string") body.writeTo(outgoing.writeHead(status, headers));
    else outgoing.writeHead(status, { "content-length": Buffer.byteLength(body), ...headers }).end(body);
    return RESPONSE_ALREADY_SENT;
  };
}

/** Keeps a response's memory reserved until a slow client has read it. An event stream releases its own. */
function keepUntilSent(
  memory: RequestMemory,
  body: Reply["body"] | undefined,
  outgoing: ServerResponse | undefined,
): void {
  memory.body.close();
  if (body instanceof SseBody) return;
  if (!body || typeof body !== "string" || memory.read.isEmpty || !outgoing || outgoing.closed) {
    memory.close();
  } else {
    memory.sending(body.length);
    outgoing.once("close", () => memory.close());
  }
}
