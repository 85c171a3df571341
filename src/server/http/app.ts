import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { isLoopback } from "../../net/addresses.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { CARD_PATH } from "../../protocol/methods.ts";
import type { Directory } from "../directory.ts";
import type { Site } from "../site.ts";
import { cardResponse } from "./card-route.ts";
import { type Exchange, type HttpContext, jsonResponse } from "./exchange.ts";
import { handleJsonRpc } from "./json-rpc.ts";
import { handleRest, restFailure } from "./rest.ts";

const CORS = {
  allowMethods: ["GET", "POST", "DELETE"],
  allowHeaders: [
    "Authorization",
    "Content-Type",
    "A2A-Version",
    "A2A-Extensions",
    "X-A2A-Extensions",
    "Last-Event-ID",
    "If-None-Match",
  ],
  exposeHeaders: ["A2A-Extensions", "X-A2A-Extensions", "ETag", "Retry-After", "WWW-Authenticate"],
  maxAge: 600,
};

const OWN_PATH = /^(\/agents\/[^/]+)?\/(rpc\/?|rest(\/.*)?|\.well-known\/agent-card\.json|healthz|readyz)$/;

export interface App {
  fetch(request: Request): Response | Promise<Response>;
  /** Whether the path is one of Errand's, so that a host app can keep the others. */
  owns(path: string): boolean;
}

/** `unready` says why the server should get no traffic, if there is a reason. */
export function createApp(
  context: HttpContext,
  directory: Directory,
  site: Site,
  unready: () => string | undefined,
): App {
  const { settings, authenticator, service } = context;
  const startedAt = new Date();
  const { prefix } = site;
  /** A proxy or a host app may or may not have stripped the public URL's path. */
  const localPath = (path: string): string => {
    const stripped = path.startsWith(`${prefix}/`) ? path.slice(prefix.length) : path;
    return OWN_PATH.test(stripped) ? stripped : path;
  };
  const app = new Hono({ getPath: (request) => localPath(new URL(request.url).pathname) });

  if (settings.corsOrigins.length > 0) app.use(cors({ ...CORS, origin: settings.corsOrigins }));

  // With no token to stop it, any web page could reach a local server by pointing a name of its own at 127.0.0.1.
  if (settings.listen && isLoopback(settings.host) && !authenticator.required && !settings.allowAnonymous) {
    app.use(async ({ req }, next) => {
      const host = req.header("host");
      if (host === undefined || site.isOwnHost(host)) return next();
      const fix = "Use localhost, or start the server with --public-url.";
      throw new A2AError("PERMISSION_DENIED", `This server does not answer to the host ${quote(host)}. ${fix}`);
    });
  }

  const exchangeOf = ({ req }: Context): Exchange => {
    const id = req.param("agent");
    const mounted = id === undefined ? undefined : directory.find(id);
    if (id !== undefined && !mounted) {
      throw new A2AError("METHOD_NOT_FOUND", `There is no agent ${quote(id)} here.`, {
        metadata: { unknownAgent: id },
      });
    }
    return { request: req.raw, url: new URL(req.url), address: { mounted, host: req.header("host") } };
  };

  for (const base of ["", "/agents/:agent"]) {
    app.on("ALL", [`${base}/rpc`, `${base}/rpc/`], (c) => handleJsonRpc(context, exchangeOf(c)));
    app.all(`${base}/rest/*`, (c) =>
      handleRest(context, exchangeOf(c), c.req.path.replace(/^(\/agents\/[^/]+)?\/rest/, "")),
    );
    app.get(`${base}${CARD_PATH}`, (c) => {
      const exchange = exchangeOf(c);
      const card = directory.card(directory.resolve(exchange.address, undefined), exchange.address);
      return cardResponse(context, exchange, card, startedAt);
    });
  }

  const noStore = { "cache-control": "no-store" };
  app.get("/healthz", () => jsonResponse({ status: "ok" }, 200, noStore));
  app.get("/readyz", () => {
    const reason = unready();
    return reason
      ? jsonResponse({ status: "unavailable", reason }, 503, noStore)
      : jsonResponse({ status: "ok" }, 200, noStore);
  });

  app.notFound(({ req }) => {
    const where = `The agent's card is at ${prefix}${CARD_PATH}, and gives its other addresses.`;
    return restFailure(
      new A2AError("METHOD_NOT_FOUND", `There is nothing at ${req.method} ${quote(req.path)}. ${where}`),
    );
  });
  app.onError((error) => restFailure(service.explain(error)));

  return { fetch: (request) => app.fetch(request), owns: (path) => OWN_PATH.test(localPath(path)) };
}
