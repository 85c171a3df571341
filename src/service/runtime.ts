import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Scan } from "../agent/scan.ts";
import type { Feature } from "../engine/feature.ts";
import { SHUTDOWN_WRITE_WAIT_MS } from "../engine/outages.ts";
import { TaskRepository } from "../engine/repository/task-repository.ts";
import { Runner } from "../engine/runner.ts";
import type { Scheduler } from "../engine/scheduler.ts";
import { ShutdownHooks } from "../engine/shutdown-hooks.ts";
import { release } from "../engine/transitions/lifecycle.ts";
import { Alarms } from "../features/alarms.ts";
import { LinkAnswers } from "../features/approval-links/link-answers.ts";
import { Allowances } from "../features/budgets/allowances.ts";
import type { AllowanceSettings } from "../features/budgets/settings.ts";
import { Credentials } from "../features/credentials/credentials.ts";
import { Delegator } from "../features/delegation/delegator.ts";
import type { ConnectLocal } from "../features/delegation/peers.ts";
import { Peers } from "../features/delegation/peers.ts";
import type { DelegationSettings, Registry } from "../features/delegation/settings.ts";
import { delegationSchema } from "../features/delegation/settings.ts";
import { DeployCheck } from "../features/deploys/deploy-check.ts";
import { EventReceiver } from "../features/events/receiver.ts";
import { FileLinks } from "../features/files/file-links.ts";
import { DEFAULT_LINK_LIFETIME_MS, Files } from "../features/files/files.ts";
import { stashIn } from "../features/files/stash.ts";
import { FlowControl } from "../features/flow-control/flow-control.ts";
import { Links } from "../features/links.ts";
import { Schedules, type Tick } from "../features/schedules/schedules.ts";
import { Outbox } from "../features/webhooks/outbox.ts";
import { OutboundGuard } from "../net/outbound/guard.ts";
import { OutboundPolicy } from "../net/outbound/policy.ts";
import { within } from "../net/timeout.ts";
import type { Limits } from "../protocol/limits.ts";
import type { SendMessageResponse } from "../protocol/types.ts";
import type { Store } from "../store/store.ts";
import { Vault } from "../store/vault.ts";
import { describeError } from "../telemetry/log.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import type { Authorize } from "./access.ts";
import { Access } from "./access.ts";
import type { ServiceEnvironment } from "./environment.ts";
import { featuresFor } from "./features.ts";
import { Intake } from "./intake/intake.ts";
import { PushConfigs } from "./push-configs.ts";
import { TaskOperations } from "./task-operations.ts";

/**
 * In a rolling restart, an old replica may hold a task that new code began, even after the last new replica has
 * started. So held tasks are released again after these delays.
 */
const RELEASE_AGAIN_AFTER_MS = [60_000, 300_000];

type Tunable =
  | "linger"
  | "signalDelay"
  | "keepsRunsWarm"
  | "vault"
  | "guard"
  | "siteUrl"
  | "ownUrl"
  | "pushEvents"
  | "throttle"
  | "beforeMessages";

interface RuntimeOptions extends Telemetry, Partial<Pick<ServiceEnvironment, Tunable>> {
  agents: readonly PreparedAgent[];
  store: Store;
  scheduler: Scheduler;
  limits: Limits;
  /** A test's clock. The test then fires the alarms too. */
  now?: () => number;
  /** `false` for a replica that runs no task, and so no schedule. */
  works?: boolean;
  authorize?: Authorize;
  scan?: Scan;
  /** The most bytes of files that one user may have. */
  fileQuota?: number;
  linkLifetime?: number;
  /** How many unfinished tasks one caller may have with one agent. */
  maxUnfinished?: number;
  allowances?: AllowanceSettings;
  registry?: Registry;
  delegation?: DelegationSettings;
}

/** Puts the engine, its features and the A2A operations together on one store, and starts and stops them. */
export class Runtime {
  readonly env: ServiceEnvironment;
  readonly tasks: TaskRepository;
  readonly runner: Runner;
  readonly delegator: Delegator;
  readonly operations: TaskOperations;
  readonly pushConfigs: PushConfigs;
  readonly credentials: Credentials;
  readonly events: EventReceiver;
  readonly linkAnswers: LinkAnswers;
  readonly flowControl: FlowControl;
  readonly features: readonly Feature[];
  readonly #schedules: Schedules | undefined;
  readonly #deployCheck: DeployCheck;
  readonly scheduler: Scheduler;
  readonly #intake: Intake;
  #releases: NodeJS.Timeout[] = [];

  constructor(options: RuntimeOptions) {
    const {
      agents,
      scheduler,
      now = options.store.now,
      works = true,
      authorize,
      scan,
      fileQuota,
      linkLifetime = DEFAULT_LINK_LIFETIME_MS,
      maxUnfinished,
      allowances,
      registry,
      delegation,
      ...given
    } = options;
    const { store, vault = new Vault(store.db) } = given;
    // The features and the repository depend on each other, so the list is filled last.
    const features: Feature[] = [];
    const tasks = new TaskRepository({ storage: store, scheduler, hooks: features, now, maxUnfinished });
    const links = new Links(vault);
    const files = new Files(store.files, new FileLinks(links, store.now, linkLifetime), given.limits, fileQuota);
    store.files.onFailure = (error) =>
      given.log.error({ files: store.files.blobs.name, error: describeError(error) }, "Cannot use the file store");
    const env: ServiceEnvironment = {
      ...given,
      agents: new Map(agents.map((agent) => [agent.id, agent])),
      tasks,
      access: new Access(authorize),
      allowances: new Allowances(tasks, store.db, allowances),
      outbox: new Outbox(store.db, tasks),
      linger: given.linger ?? 1000,
      signalDelay: given.signalDelay ?? 50,
      keepsRunsWarm: given.keepsRunsWarm ?? false,
      vault,
      links,
      files,
      stash: stashIn(store.files),
      scan: scan && ((parts, context) => scan(parts, { ...context, open: (part) => files.openLocal(part) })),
      alarms: new Alarms(now, given.log, options.now !== undefined),
      guard: given.guard ?? new OutboundGuard(new OutboundPolicy()),
      pushEvents: given.pushEvents ?? "signal",
      siteUrl: given.siteUrl ?? (() => "http://localhost"),
      ownUrl: given.ownUrl ?? (() => "http://localhost"),
      shutdownHooks: new ShutdownHooks(given.log),
    };
    this.env = env;
    this.tasks = tasks;
    this.scheduler = scheduler;
    this.pushConfigs = new PushConfigs(env);
    this.credentials = new Credentials(env);
    this.runner = new Runner(env, scheduler, features);
    this.#intake = new Intake(env, this.runner, this.pushConfigs);
    this.operations = new TaskOperations(env, this.#intake);
    const host = { env, operations: this.operations, intake: this.#intake };
    const connectLocal: ConnectLocal = async (...child) =>
      (await import("./local-client.ts")).localClient(host, ...child);
    this.delegator = new Delegator(
      env,
      new Peers(env, connectLocal, registry),
      delegation ?? delegationSchema.parse({}),
    );
    this.events = new EventReceiver(env);
    this.linkAnswers = new LinkAnswers(env);
    this.flowControl = new FlowControl(env);
    this.#schedules = works ? new Schedules(env, scheduler, (tick) => this.sendTick(tick)) : undefined;
    this.#deployCheck = new DeployCheck(env, scheduler, features);
    features.push(...featuresFor(env, this.delegator, this.flowControl));
    this.features = features;
  }

  /** Starts the work that is in the store. Held tasks are released, because a start may bring new code. */
  async start(): Promise<void> {
    const shared = this.scheduler.replicaId !== undefined;
    const reclaimed = shared ? Promise.resolve() : this.delegator.reclaim([...this.env.agents.keys()]);
    this.scheduler.start({
      run: (id, request) => this.runner.run(id, request),
      tick: (id) => reclaimed.then(() => this.runner.tick(id)),
    });
    await reclaimed;
    await this.useNewCode([...this.env.agents.keys()]);
    const again = (): void => void this.releaseHeld().catch(() => {});
    if (shared) this.#releases = RELEASE_AGAIN_AFTER_MS.map((ms) => setTimeout(again, ms).unref());
  }

  /** Call it when these agents have new code. Their paused tasks are then checked against it in the background. */
  async useNewCode(agentIds: string[]): Promise<void> {
    for (const { id, skills } of this.env.agents.values()) this.env.metrics?.addAgent(id, skills.keys());
    await this.releaseHeld(agentIds);
    this.#schedules?.start();
    void this.#deployCheck.start(agentIds);
  }

  sendTick({ agent, caller, message, idempotency }: Tick): Promise<SendMessageResponse> {
    const extensions = (agent.definition.extensions ?? []).map(({ uri }) => uri);
    const request = { message, configuration: { returnImmediately: true } };
    return this.operations.send({ agent, caller, extensions, tick: { idempotency } }, request);
  }

  async releaseHeld(agentIds: string[] = [...this.env.agents.keys()]): Promise<void> {
    const held = await this.env.store.held(agentIds);
    // If the disk is full, the tasks stay held and the server still starts.
    await Promise.allSettled(held.map((id) => this.tasks.apply(id, (tx) => release(tx))));
  }

  /** Stops taking work, releases running tasks within about `grace` milliseconds, and ends all waiting requests. */
  async drain(grace: number): Promise<void> {
    this.scheduler.stop();
    for (const timer of this.#releases) clearTimeout(timer);
    await Promise.all([this.#intake.drain(grace), this.runner.drain(grace), this.delegator.drain(grace)]);
    this.env.alarms.stop();
    await within(SHUTDOWN_WRITE_WAIT_MS, this.env.alarms.idle());
    this.tasks.close();
    await this.env.shutdownHooks.run();
  }
}
