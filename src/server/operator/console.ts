/** The operator's port. It has its own credentials, and its routes are never served on the agents' port. */
import { Hono, type MiddlewareHandler } from "hono";
import type { BulkJobs } from "../../operator/bulk/bulk-jobs.ts";
import type { Runtime } from "../../service/runtime.ts";
import { listenApp } from "../http/node.ts";
import { pages, policy } from "../http/pages.ts";
import type { Listener } from "../listener.ts";
import type { Tls } from "../tls.ts";
import { requireOperator } from "./access/admission.ts";
import type { SignInSettings } from "./access/settings.ts";
import { signInRoutes } from "./access/sign-in-routes.ts";
import { operatorApi } from "./api.ts";
import { errorResponse } from "./errors.ts";

export interface ConsoleOptions {
  host: string;
  port: number;
  /** The admin token. */
  token?: string;
  signIn?: SignInSettings;
  tls?: Tls;
  hideContent?: boolean;
}

export async function listenConsole(
  { host, port, token, signIn, tls, hideContent }: ConsoleOptions,
  runtime: Runtime,
  bulkJobs: BulkJobs,
  clientTimeout: number,
): Promise<Listener> {
  const { metrics, log, vault } = runtime.env;
  const provider = signIn && new (await import("./access/provider-access.ts")).ProviderAccess(signIn, vault, log);
  const app = new Hono()
    .use(policy)
    // The pages hold no data, and ask for the token themselves.
    .route("/", pages("console.html"))
    .use(uncached)
    .route("/api/sign-in", signInRoutes(token !== undefined, provider, log))
    .use(requireOperator(token, provider, log))
    .route("/api", operatorApi(runtime, bulkJobs, { hideContent }))
    .onError((error, context) => errorResponse(context, error, log));
  if (metrics) {
    app.get("/metrics", async (context) => {
      const backlog = await runtime.env.store.backlog().catch(() => undefined);
      return context.body(await metrics.scrape(backlog), 200, { "content-type": metrics.contentType });
    });
  }
  return listenApp(app, { host, port, tls, flag: "--console-port", clientTimeout });
}

const uncached: MiddlewareHandler = async (context, next) => {
  await next();
  context.res.headers.set("cache-control", "no-store");
};
