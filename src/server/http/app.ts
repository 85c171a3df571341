import type { ServerResponse } from "node:http";
import { Hono } from "hono";
import { APPROVALS_PATH } from "../../features/approval-links/notices.ts";
import { CREDENTIALS_PATH } from "../../features/credentials/credentials.ts";
import { CALLBACK_PATH } from "../../features/delegation/sync-attempt.ts";
import { EVENTS_PATH } from "../../features/events/events.ts";
import { FILES_PATH } from "../../features/files/file-links.ts";
import { Uploads } from "../../features/files/uploads.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { CARD_PATH } from "../../protocol/methods.ts";
import { JWKS_PATH } from "../../protocol/push.ts";
import { parseRequest, pushConfigRequest } from "../../protocol/schemas.ts";
import { withoutLinkSecrets } from "../../protocol/secret-links.ts";
import type { Call } from "../../service/call.ts";
import type { Runtime } from "../../service/runtime.ts";
import type { Directory } from "../directory.ts";
import type { Site } from "../site.ts";
import { handleApproval } from "./approval-route.ts";
import { handleCallback } from "./callback-route.ts";
import { cardResponse } from "./card-route.ts";
import { corsFor } from "./cors.ts";
import { handleCredential, type Link } from "./credential-route.ts";
import { handleDownload } from "./download-route.ts";
import { handleEvent } from "./event-route.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply, readJson, toResponse } from "./exchange.ts";
import { handleJsonRpc } from "./json-rpc.ts";
import { REGISTRY_PATH, registryResponse } from "./registry-route.ts";
import { handleRest, restFailure } from "./rest.ts";
import { type Env, routeAdapter } from "./route.ts";
import { handleUpload } from "./upload-route.ts";

/** Hono's own reading of a path decodes it, after which an id could hold a slash or a colon. */
const PATH_OF_URL = /^\w+:\/\/[^/]*([^?#]*)/;
const OWN_PATH =
  /^(\/agents\/[^/]+)?\/(rpc\/?|rest(\/.*)?|\.well-known\/(agent-card|jwks)\.json|healthz|readyz|registry|a2a-files(\/[\da-f]{32})?|dead-letters(\/retry)?|(credentials|delegations)\/[\da-f-]{36}\/[^/]+|(events|approvals)\/[\da-f-]{36}\/[\w-]+\/erlk_[^/]*)$/;

export interface App {
  /** Given Node's own response object, it may write to that. */
  fetch(request: Request, outgoing?: ServerResponse): Response | Promise<Response>;
  /** Whether the path is one of Errand's, so that a host app can keep the others. */
  owns(path: string): boolean;
}

interface AppContext extends HttpContext {
  directory: Directory;
  site: Site;
  runtime: Runtime;
  /** The public keys of what the server signs, if it signs anything. */
  publicKeys?: () => Promise<object[]>;
  /** Why the server should get no traffic, if there is a reason. */
  whyNotReady: () => string | undefined;
}

export function createApp(context: AppContext): App {
  const { settings, service, directory, site, runtime, publicKeys, whyNotReady } = context;
  const { prefix } = site;
  /** A proxy or a host app may or may not have stripped the public URL's path. */
  const localPath = (path: string): string => {
    const stripped = path.startsWith(`${prefix}/`) ? path.slice(prefix.length) : path;
    return OWN_PATH.test(stripped) ? stripped : path;
  };
  const app = new Hono<Env>({ getPath: (request) => localPath(PATH_OF_URL.exec(request.url)?.[1] ?? "/") });

  if (settings.role === "worker") {
    app.use(async ({ req }, next) => {
      if (/^\/(healthz|readyz)$/.test(req.path)) return next();
      throw new A2AError(
        "METHOD_NOT_FOUND",
        'This replica is a worker, and takes no requests. Call one whose role is "api" or "all".',
      );
    });
  }

  if (settings.corsOrigins.length > 0) app.use(corsFor(settings.corsOrigins));

  const route = routeAdapter(settings, directory);
  const rpc = route((exchange) => handleJsonRpc(context, exchange));
  const rest = route((exchange, path) => handleRest(context, exchange, path.replace(/^(\/agents\/[^/]+)?\/rest/, "")));
  const discovery = { ...context, access: runtime.env.access };
  const card = route((exchange) => cardResponse(discovery, exchange));
  const keys = route(async () =>
    jsonResponse({ keys: await publicKeys?.() }, 200, { "cache-control": "public, max-age=300" }),
  );
  const admitCall = async (exchange: Exchange): Promise<Call> => ({
    caller: await service.admit(exchange),
    agent: directory.resolve(exchange.address, undefined),
    extensions: [],
  });
  const deadLetters = route(async (exchange) =>
    jsonResponse({ deadLetters: await runtime.pushConfigs.deadLetters(await admitCall(exchange)) }, 200, {
      "cache-control": "no-store",
    }),
  );
  const retry = route(async (exchange) => {
    const call = await admitCall(exchange);
    const body = await readJson(exchange, settings.limits);
    await runtime.pushConfigs.retry(parseRequest(pushConfigRequest, body ?? {}, settings.limits), call);
    return jsonResponse({}, 200, {});
  });
  const uploads = new Uploads(runtime.env);
  const upload = route(async (exchange) => {
    const call = await admitCall(exchange);
    await runtime.env.access.toAgent(call, "send", "SendMessage");
    return handleUpload(uploads, call.caller, exchange, site.url(exchange.address.host));
  });
  const downloads = { ...context, files: runtime.env.files, now: runtime.env.store.now };
  app.get(
    `${FILES_PATH}/:id`,
    route((exchange) => handleDownload(downloads, exchange)),
  );
  for (const base of ["", "/agents/:agent"]) {
    app
      .on("ALL", [`${base}/rpc`, `${base}/rpc/`], rpc)
      .all(`${base}/rest/*`, rest)
      .get(`${base}${CARD_PATH}`, card)
      .post(`${base}${FILES_PATH}`, upload)
      .get(`${base}/dead-letters`, deadLetters)
      .post(`${base}/dead-letters/retry`, retry);
    if (publicKeys) app.get(`${base}${JWKS_PATH}`, keys);
  }

  app.get(
    REGISTRY_PATH,
    route((exchange) => registryResponse(discovery, exchange)),
  );

  const linkIn = (path: string): Link => {
    const [taskId = "", token = ""] = path.split("/").slice(-2);
    return { taskId, token };
  };
  const { credentials, delegator, events, linkAnswers } = runtime;
  const credential = route((exchange, path) => handleCredential({ ...context, credentials }, exchange, linkIn(path)));
  const callback = route((exchange, path) => handleCallback({ ...context, delegator }, exchange, linkIn(path)));
  app.on(["GET", "POST"], `${CREDENTIALS_PATH}/:task/:token`, credential);
  app.on(["GET", "POST"], `${CALLBACK_PATH}/:task/:token`, callback);

  const event = route((exchange, path) => handleEvent({ ...context, events }, exchange, path));
  const approval = route((exchange, path) =>
    handleApproval({ ...context, linkAnswers, files: runtime.env.files }, exchange, path),
  );
  app.on(["GET", "POST"], `${EVENTS_PATH}/:task/:name/:secret`, event);
  app.on(["GET", "POST"], `${APPROVALS_PATH}/:task/:question/:secret`, approval);

  const health = (reason: string | undefined): Reply =>
    jsonResponse(reason ? { status: "unavailable", reason } : { status: "ok" }, reason ? 503 : 200, {
      "cache-control": "no-store",
    });
  app.get(
    "/healthz",
    route(() => health(undefined)),
  );
  app.get(
    "/readyz",
    route(() => health(whyNotReady())),
  );

  app.notFound(({ req }) => {
    const where = `The agent's card is at ${prefix}${CARD_PATH}, and gives its other addresses.`;
    const error = new A2AError(
      "METHOD_NOT_FOUND",
      `There is nothing at ${req.method} ${quote(withoutLinkSecrets(req.path))}. ${where}`,
    );
    return toResponse(restFailure(error));
  });
  app.onError((error) => toResponse(restFailure(service.explain(error))));

  return {
    fetch: (request, outgoing) => app.fetch(request, { outgoing }),
    // With no key here, the host app may have one of its own.
    owns: (path) => OWN_PATH.test(localPath(path)) && (publicKeys !== undefined || !path.endsWith(JWKS_PATH)),
  };
}
