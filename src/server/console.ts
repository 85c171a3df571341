/** The operator's port. It has a token of its own, and nothing on it is ever served on the agents' port. */
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Store } from "../store/store.ts";
import type { Metrics } from "../telemetry/metrics.ts";
import { SecretTable } from "./auth/secret-table.ts";
import { listenHttp } from "./http/node.ts";
import type { Listener } from "./listener.ts";
import type { Tls } from "./tls.ts";

export interface ConsoleOptions {
  host: string;
  port: number;
  token: string;
  tls: Tls | undefined;
}

export function listenConsole(
  { host, port, token, tls }: ConsoleOptions,
  metrics: Metrics,
  store: Store,
): Promise<Listener> {
  const operators = new SecretTable("token", { operator: { secret: [token], tenant: "", scopes: [] } });
  const app = new Hono()
    .use(async (context, next) => {
      const given = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
      if (operators.find(given)) return next();
      const message = 'Send the admin token (ERRAND_ADMIN_TOKEN) in the header "Authorization: Bearer <token>".\n';
      return context.text(message, 401, { "www-authenticate": "Bearer" });
    })
    .get("/metrics", async (context) => {
      const backlog = await store.backlog().catch(() => undefined);
      return context.body(await metrics.scrape(backlog), 200, { "content-type": metrics.contentType });
    });
  const handler = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return listenHttp((request, response) => void handler(request, response), host, port, tls, "--console-port");
}
