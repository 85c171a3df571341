import type { IncomingMessage, ServerResponse } from "node:http";
import { isLoopback } from "../net/addresses.ts";
import type { AgentDefinition } from "../runtime/agent.ts";
import { EmbeddedScheduler } from "../runtime/embedded-scheduler.ts";
import { prepareAgent } from "../runtime/prepared-agent.ts";
import { startRetention } from "../runtime/retention.ts";
import { Runtime } from "../runtime/runtime.ts";
import { guardProcess } from "../runtime/scope.ts";
import { openStore } from "../store/open.ts";
import { createLogger } from "../telemetry/log.ts";
import { Authenticator } from "./auth.ts";
import { Directory, mountPath } from "./directory.ts";
import { createApp } from "./http/app.ts";
import { listenHttp, nodeHandler } from "./http/node.ts";
import type { Listener } from "./listener.ts";
import type { ServeOptions } from "./options.ts";
import { Service } from "./service.ts";
import { resolveSettings } from "./settings.ts";
import { closeOnSignal } from "./signals.ts";
import { Site } from "./site.ts";

export interface Server {
  /** Where callers reach the first agent, with no trailing slash: the public URL, or else `localUrl`. */
  readonly url: string;
  /** Where it listens for HTTP on this machine, if it does. */
  readonly localUrl: string | undefined;
  /** Where it listens for gRPC on this machine, as `host:port`, if it does. */
  readonly grpcAddress: string | undefined;
  readonly agents: readonly { id: string; name: string; url: string }[];

  /** For Hono and anything else that speaks Request and Response: `app.mount("/a2a", server.fetch)`. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** For `node:http` and Express: `app.use("/a2a", server.handler)`. Paths that are not Errand's go on to `next`. */
  readonly handler: (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

  /** Takes no new work, hands running tasks on to the next start, closes streams and ports, and frees the store. */
  close(): Promise<void>;
}

/** Serves agents on JSON-RPC, HTTP+JSON and gRPC, and takes up the tasks that are unfinished in the store. */
export async function serve(
  agents: AgentDefinition | readonly AgentDefinition[],
  options: ServeOptions = {},
): Promise<Server> {
  const settings = resolveSettings(options, process.env);
  const log = typeof settings.log === "string" ? createLogger(settings.log) : settings.log;
  const site = new Site(settings);
  const { signingKey } = settings;
  const signer =
    signingKey === undefined ? undefined : await (await import("./card-signer.ts")).CardSigner.open(signingKey);
  const directory = new Directory([agents].flat().map(prepareAgent), settings, site, signer);
  const authenticator = new Authenticator(settings.tokens);
  if (!authenticator.required && !settings.allowAnonymous && !isLoopback(new URL(site.url()).hostname)) {
    log.warn(
      { url: site.url() },
      "There is no auth: all who reach this URL are one caller, and see each other's tasks",
    );
  }
  for (const { id, definition } of authenticator.required ? [] : directory.agents) {
    if (definition.extendedCard) log.warn({ agent: id }, "There is no auth, so anyone can read the extended card");
  }

  const store = openStore(settings.store, log);
  const ids = directory.agents.map(({ id }) => id);
  const scheduler = new EmbeddedScheduler(store, ids, settings.concurrency, log);
  const runtime = new Runtime({ agents: directory.agents, store, scheduler, limits: settings.limits, log });
  const context = { service: new Service(runtime, directory, settings, log), authenticator, settings };

  let closing: Promise<void> | undefined;
  const unready = (): string | undefined => {
    if (closing) return "The server is shutting down.";
    return store.healthy ? undefined : "The store cannot be written to.";
  };
  const app = createApp(context, directory, site, unready);
  const handler = nodeHandler(app);

  const listeners: Listener[] = [];
  const cleanups = [guardProcess()];
  const shutDown = async (): Promise<void> => {
    // The ports stay open meanwhile, so that callers can still read their tasks and are told when to retry.
    await runtime.drain(settings.shutdownGrace);
    await Promise.all(listeners.map((listener) => listener.close()));
    for (const cleanup of cleanups) cleanup();
    await store.close();
  };
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };

  const open = (listener: Listener): number => {
    listeners.push(listener);
    return listener.port;
  };
  try {
    if (settings.grpcPort !== false) {
      const { listenGrpc } = await import("./grpc/server.ts");
      site.grpcPort = open(await listenGrpc(context, settings.grpcPort));
    }
    if (settings.listen) site.port = open(await listenHttp(handler, settings.host, settings.port));
    cleanups.push(startRetention(runtime.ledger, settings.retention));
    await runtime.start();
  } catch (error) {
    await close();
    throw error;
  }
  if (settings.handleSignals) cleanups.push(closeOnSignal(close));

  return {
    url: site.url(),
    localUrl: settings.listen ? site.localUrl : undefined,
    grpcAddress: site.localGrpcAddress,
    agents: directory.agents.map((agent) => ({
      id: agent.id,
      name: agent.definition.name,
      url: site.url() + mountPath(agent),
    })),
    fetch: async (request) => app.fetch(request),
    handler,
    close,
  };
}
