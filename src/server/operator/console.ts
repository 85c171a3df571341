/** The operator's port. It has its own token, and its routes are never served on the agents' port. */
import { Hono, type MiddlewareHandler } from "hono";
import type { BulkJobs } from "../../operator/bulk/bulk-jobs.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Runtime } from "../../service/runtime.ts";
import type { Logger } from "../../telemetry/log.ts";
import { bearerToken } from "../auth/authenticator.ts";
import { SecretTable } from "../auth/secret-table.ts";
import { listenApp } from "../http/node.ts";
import { pages, policy } from "../http/pages.ts";
import type { Listener } from "../listener.ts";
import type { Tls } from "../tls.ts";
import { failure, operatorApi } from "./api.ts";

export interface ConsoleOptions {
  host: string;
  port: number;
  token: string;
  tls?: Tls;
  hideContent?: boolean;
}

export function listenConsole(
  { host, port, token, tls, hideContent }: ConsoleOptions,
  runtime: Runtime,
  bulkJobs: BulkJobs,
  clientTimeout: number,
): Promise<Listener> {
  const { metrics, log } = runtime.env;
  const app = new Hono()
    .use(policy)
    // The pages hold no data, and ask for the token themselves.
    .route("/", pages("console.html"))
    .use(admitting(token, log))
    .route("/api", operatorApi(runtime, bulkJobs, { hideContent }));
  if (metrics) {
    app.get("/metrics", async (context) => {
      const backlog = await runtime.env.store.backlog().catch(() => undefined);
      return context.body(await metrics.scrape(backlog), 200, { "content-type": metrics.contentType });
    });
  }
  return listenApp(app, { host, port, tls, flag: "--console-port", clientTimeout });
}

function admitting(token: string, log: Logger): MiddlewareHandler {
  const operators = new SecretTable("token", { operator: { secret: [token], tenant: "", scopes: [] } });
  const message = 'Send the admin token (ERRAND_ADMIN_TOKEN) in the header "Authorization: Bearer <token>".';
  return async (context, next) => {
    if (!operators.find(bearerToken(context.req.raw.headers))) {
      log.info({ code: "UNAUTHENTICATED" }, "An operator was refused");
      return failure(context, new A2AError("UNAUTHENTICATED", message));
    }
    await next();
    context.res.headers.set("cache-control", "no-store");
  };
}
