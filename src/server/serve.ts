import type { AgentDefinition } from "../agent/definition.ts";
import { prepareAgent } from "../agent/prepared-agent.ts";
import { prepareAgents } from "../agent/versions.ts";
import { guardProcess } from "../engine/error-scope.ts";
import { WebhookSender } from "../features/webhooks/sender.ts";
import { PushSigner } from "../features/webhooks/signer.ts";
import { authority } from "../net/addresses.ts";
import { OutboundGuard } from "../net/outbound/guard.ts";
import { OutboundPolicy } from "../net/outbound/policy.ts";
import { within } from "../net/timeout.ts";
import { BulkJobs } from "../operator/bulk/bulk-jobs.ts";
import { invalidOptions } from "../protocol/errors.ts";
import * as option from "../protocol/options.ts";
import { Throttle } from "../service/intake/throttle.ts";
import { Runtime } from "../service/runtime.ts";
import { releaseRepaired } from "../store/check.ts";
import { probeFiles } from "../store/files/probe.ts";
import { Authenticator } from "./auth/authenticator.ts";
import { openBackend } from "./backend.ts";
import { Directory, mountPath } from "./directory.ts";
import { createApp } from "./http/app.ts";
import { listenHttp, nodeHandler } from "./http/node.ts";
import { startLeaderWork } from "./leader-work.ts";
import type { Listener } from "./listener.ts";
import { openVault } from "./open-vault.ts";
import type { ConsoleOptions } from "./operator/console.ts";
import type { ServeOptions } from "./options.ts";
import { Quotas } from "./quotas.ts";
import { RateLimiter, rateLimitsSchema } from "./rates.ts";
import { RequestTelemetry } from "./request-telemetry.ts";
import type { Server } from "./running-server.ts";
import { Service } from "./service.ts";
import { resolveSettings } from "./settings.ts";
import { closeOnSignal } from "./signals.ts";
import { Site } from "./site.ts";
import { openTelemetry } from "./telemetry.ts";
import { loadTls } from "./tls.ts";
import { turnOffPretenuring } from "./v8-tuning.ts";
import { warnAboutSettings } from "./warnings.ts";

/** How long a shutdown waits for the collector to take the last spans. */
const SPANS_WAIT_MS = 2000;
/** How long a shutdown waits for a batch of a bulk job. The next process goes on with the rest. */
const BULK_WAIT_MS = 1000;

export interface Started {
  server: Server;
  /** Opens a port for the operator, which closes with the server. Resolves to its URL. */
  openConsole(options: ConsoleOptions): Promise<string>;
}

/** With `alwaysReplays`, no paused run stays in memory, so replay bugs show up at once. */
export async function startServer(
  agents: AgentDefinition | readonly AgentDefinition[],
  options: ServeOptions,
  { alwaysReplays = false } = {},
): Promise<Started> {
  const settings = resolveSettings(options, process.env);
  // V8's flags are left alone if Errand is only mounted in another app.
  if (settings.listen) turnOffPretenuring();
  const telemetry = await openTelemetry(settings);
  const { log, tracer } = telemetry;
  const site = new Site(settings);
  const { signingKey, backlog, clientTimeout } = settings;
  const signer =
    signingKey === undefined || signingKey === true
      ? undefined
      : await (await import("./card-signer.ts")).CardSigner.open(signingKey);
  const directory = new Directory(prepareAgents([agents].flat()), settings, site, signer);
  const authenticator = await Authenticator.open(settings, log);
  const tls = settings.tls && (await loadTls(settings.tls));
  warnAboutSettings(settings, directory.agents, log);

  const ids = directory.agents.map(({ id }) => id);
  const backend = await openBackend(settings, directory.agents, log);
  const { store, scheduler } = backend;
  const vault = await openVault(store, settings, log).catch(async (error: unknown) => {
    await backend.resign();
    await store.close();
    throw error;
  });
  const shared = {
    ...telemetry,
    store,
    vault,
    guard: new OutboundGuard(new OutboundPolicy(settings.allowOutbound, settings.strictOutbound)),
    siteUrl: (requestOrigin?: string) => (settings.publicUrl === undefined && requestOrigin) || site.url(),
  };
  const throttle = new Throttle({ backlog, countQueued: () => store.queued(ids, 4 * backlog) });
  const runtime = new Runtime({
    ...shared,
    agents: directory.agents,
    scheduler,
    ownUrl: () => (site.requestOrigin() === undefined ? site.url() : undefined),
    limits: settings.limits,
    authorize: settings.authorize,
    scan: settings.scan,
    registry: settings.registry,
    delegation: settings.delegation,
    pushEvents: settings.push.events,
    maxUnfinished: settings.quotas.tasks,
    fileQuota: settings.quotas.fileBytes,
    linkLifetime: settings.fileLinkLifetime,
    allowances: settings.allowances,
    throttle,
    works: settings.role !== "api",
    keepsRunsWarm: !alwaysReplays,
  });
  const bulkJobs = new BulkJobs(runtime);
  const { outbox, files } = runtime.env;
  const pushSigner = new PushSigner(vault);
  const sender = new WebhookSender({ ...shared, outbox, files, signer: pushSigner, settings: settings.push });
  const pushes = directory.agents.some(({ definition }) => definition.pushNotifications !== false);
  const publicKeys = async (): Promise<object[]> => [
    ...(directory.signer?.jwks.keys ?? []),
    ...(pushes ? [await pushSigner.publicJwk()] : []),
  ];
  const context = {
    service: new Service(
      runtime,
      directory,
      authenticator,
      new Quotas(settings.quotas, store.db.counters),
      settings,
      log,
      new RequestTelemetry(telemetry, store),
    ),
    settings,
  };

  let closing: Promise<void> | undefined;
  const whyNotReady = (): string | undefined => {
    if (closing) return "The server is shutting down.";
    return store.healthy ? undefined : "The store cannot be used.";
  };
  const app = createApp({
    ...context,
    directory,
    site,
    runtime,
    whyNotReady,
    publicKeys: signingKey !== undefined || pushes ? publicKeys : undefined,
  });
  const handler = nodeHandler(app);

  const listeners: Listener[] = [];
  const cleanups = [guardProcess()];
  const shutDown = async (): Promise<void> => {
    // The ports stay open during the drain, so that callers can still read their tasks and are told when to retry.
    await Promise.all([within(BULK_WAIT_MS, bulkJobs.stop()), runtime.drain(settings.shutdownGrace)]);
    await backend.resign();
    await Promise.all(listeners.map((listener) => listener.close()));
    for (const cleanup of cleanups) cleanup();
    await shared.guard.close();
    await store.close();
    await within(SPANS_WAIT_MS, tracer?.close() ?? Promise.resolve());
  };
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };

  let consoleUrl: string | undefined;
  const open = (listener: Listener): number => {
    listeners.push(listener);
    return listener.port;
  };
  const openConsole = async (at: ConsoleOptions): Promise<string> => {
    const { listenConsole } = await import("./operator/console.ts");
    const listener = await listenConsole(
      { ...at, hideContent: settings.hideContent },
      runtime,
      bulkJobs,
      clientTimeout,
    );
    return `${at.tls ? "https" : "http"}://${authority(at.host, open(listener))}`;
  };
  try {
    if (signingKey === true) directory.signer = await (await import("./card-signer.ts")).CardSigner.inStore(vault);
    if (settings.grpcPort !== false) {
      const { listenGrpc } = await import("./grpc/server.ts");
      site.grpcPort = open(await listenGrpc(context, settings.grpcPort, tls));
    }
    const { host, port, consolePort, adminToken: token, operators, oauth } = settings;
    const onConnection = (): void => throttle.pacer.connected();
    if (settings.listen) site.port = open(await listenHttp(handler, { host, port, tls, clientTimeout, onConnection }));
    const signIn = operators && oauth && { ...operators, oauth };
    if (consolePort !== undefined) consoleUrl = await openConsole({ host, port: consolePort, token, signIn, tls });
    await releaseRepaired(store, log);
    void probeFiles(store.files, log);
    backend.whenLeading(() => startLeaderWork(runtime, sender, settings, () => closing !== undefined));
    await runtime.start();
    bulkJobs.start();
  } catch (error) {
    await close();
    throw error;
  }
  if (settings.handleSignals) cleanups.push(closeOnSignal(close));

  const rateLimiter = new RateLimiter(store.db.counters, "custom");
  const server: Server = {
    url: site.url(),
    localUrl: settings.listen ? site.localUrl : undefined,
    grpcAddress: site.localGrpcAddress,
    consoleUrl,
    get agents() {
      return directory.agents.map((one) => ({
        id: one.id,
        name: one.definition.name,
        url: site.url() + mountPath(one),
      }));
    },
    fetch: async (request) => app.fetch(request),
    handler,
    redefine(definition) {
      const agent = prepareAgent(definition);
      if (!pushes && definition.pushNotifications !== false)
        throw invalidOptions(
          "The server began with no key for notifications. Only a restart turns pushNotifications on.",
        );
      directory.redefine(agent);
      runtime.useNewCode([agent.id]).catch(() => {});
    },
    consumeRates: async (rates) =>
      rateLimiter.consume(option.parse(rateLimitsSchema, rates, "The call of consumeRates")),
    provideCredential: (taskId, credential, { name } = {}) => runtime.credentials.provide(taskId, credential, { name }),
    sendEvent: (taskId, name, data, { idempotencyKey } = {}) => runtime.events.send(taskId, name, data, idempotencyKey),
    deadLetters: () => runtime.pushConfigs.deadLetters(),
    retryDeadLetter: (letter) => runtime.pushConfigs.retry(letter),
    close,
  };
  return { server, openConsole };
}
