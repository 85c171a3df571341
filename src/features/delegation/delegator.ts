import { hash } from "node:crypto";
import type { TaskContext } from "../../agent/task-context.ts";
import { inScope } from "../../engine/error-scope.ts";
import type { Feature, OperationTools } from "../../engine/feature.ts";
import { SHUTDOWN_WRITE_WAIT_MS } from "../../engine/outages.ts";
import type { Child } from "../../engine/records/child.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Ending, Transaction, Transition } from "../../engine/transaction.ts";
import { syncNow } from "../../engine/transitions/children.ts";
import { within } from "../../net/timeout.ts";
import { describeError } from "../../telemetry/log.ts";
import { withinCapacity } from "./capacity.ts";
import { delegate } from "./delegate.ts";
import { forwarder } from "./forward.ts";
import type { DelegationEnvironment } from "./lease.ts";
import { LEASE_MS, Lease } from "./lease.ts";
import type { Peers } from "./peers.ts";
import { delegationEntry } from "./records.ts";
import type { DelegationSettings } from "./settings.ts";
import { SyncAttempt } from "./sync-attempt.ts";
import { markNotified, releaseChildren } from "./transitions.ts";

/** The retry delay for a child that found no free slot. */
const CAPACITY_RETRY_MS = 1000;
/** At a start, the leases of this many tasks are reclaimed. Any other child waits for its lease to expire. */
const MAX_RECLAIMED = 10_000;

/** The leases on one task's children, which share one watch of that task. */
interface Parent {
  task: TaskRecord;
  leases: Map<string, Lease>;
  unwatch?: () => void;
}

/** Adds `task.delegate` and `task.forward`, and starts a sync attempt for each child that is due. */
export class Delegator implements Feature {
  readonly #env: DelegationEnvironment;
  readonly #peers: Peers;
  readonly #settings: DelegationSettings;
  readonly #attempts = new Map<Lease, Promise<void>>();
  readonly #parents = new Map<string, Parent>();
  #draining = false;

  constructor(env: DelegationEnvironment, peers: Peers, settings: DelegationSettings) {
    this.#env = env;
    this.#peers = peers;
    this.#settings = settings;
  }

  get busy(): boolean {
    return this.#attempts.size > 0;
  }

  operations(tools: OperationTools): Partial<TaskContext> {
    const { redactor } = tools.run;
    return {
      delegate: (name: string, agent: unknown, content: unknown, options?: unknown) =>
        delegate(tools, redactor.mask(name), { agent, content, options }),
      forward: forwarder(this.#env.store, tools),
    };
  }

  onEnd(tx: Transaction, ending: Ending): void {
    releaseChildren(tx, ending);
  }

  beforeCommit(tx: Transaction): void {
    // Written last, because the same transaction may add the child's final cost.
    for (const one of tx.observations)
      if (one.kind === "childClosed") tx.audit(delegationEntry("delegation-ended", one.child));
    // A child in this store is never polled. It notifies its parent of each change, by a timer that survives a crash.
    const { chain, features } = tx.current;
    if (chain?.delegationId !== undefined && tx.events.length > 0 && features.notifyParentAt === undefined)
      tx.task.features.notifyParentAt = tx.now;
  }

  dueAt({ features }: TaskRecord): number | undefined {
    return features.notifyParentAt;
  }

  onDue({ task: { children }, now }: Transaction): (task: TaskRecord) => Promise<void> {
    const due = children.due(now).map(([, child]) => child);
    const underWay = due.length === 0 ? [] : Array.from(this.#attempts.keys(), ({ child }) => child);
    const leased = this.#draining ? [] : withinCapacity(due, underWay);
    for (const child of due)
      Object.assign(child, {
        epoch: child.epoch + 1,
        notified: undefined,
        syncing: undefined,
        dueAt: now + CAPACITY_RETRY_MS,
      });
    for (const child of leased) Object.assign(child, { syncing: true, dueAt: now + LEASE_MS });
    const epochs = leased.map(({ id, epoch }) => ({ id, epoch }));
    return async (task) => {
      for (const { id, epoch } of epochs) {
        const child = task.children.get(id);
        if (child?.epoch === epoch && !this.#draining) inScope(undefined, () => this.#sync(task, child));
      }
      if (task.features.notifyParentAt !== undefined) await this.#notifyParent(task);
    };
  }

  /** For a store with one process: ends the leases that the previous process held when it stopped. */
  async reclaim(agents: readonly string[]): Promise<void> {
    const { tasks, store } = this.#env;
    const soon = (await store.timers(agents, MAX_RECLAIMED)).filter(({ wakeAt }) => wakeAt <= tasks.now() + LEASE_MS);
    const endLeases: Transition = (tx) => {
      for (const [, child] of tx.task.children.due(tx.now + LEASE_MS)) if (child.syncing) syncNow(tx, child);
    };
    await Promise.allSettled(soon.map(({ id }) => tasks.apply(id, endLeases)));
  }

  /** Called when a child pushes to its callback URL. Resolves to whether one of the task's children has the token. */
  async notified(taskId: string, token: string): Promise<boolean> {
    const digest = hash("sha256", token);
    const applied = await this.#env.tasks.apply(taskId, (tx) => {
      const [id] = tx.before.children.all().find(([, { callback }]) => callback === digest) ?? [];
      if (id !== undefined) markNotified(tx, tx.task.children.get(id));
      return id !== undefined;
    });
    return applied?.result ?? false;
  }

  /** Gives first messages in flight `grace` milliseconds to return their task ids, and then hands every child on. */
  async drain(grace: number): Promise<void> {
    this.#draining = true;
    const leases = [...this.#attempts.keys()];
    for (const lease of leases) lease.abandon();
    await within(grace, Promise.allSettled(this.#attempts.values()));
    for (const lease of this.#attempts.keys()) lease.close();
    this.#peers.close();
    await within(SHUTDOWN_WRITE_WAIT_MS, Promise.allSettled(leases.map((lease) => this.#handOn(lease))));
  }

  /** Makes the child due, so that another replica need not wait for the lease to expire. */
  #handOn({ task, child: { id, epoch } }: Lease): Promise<unknown> {
    return this.#env.tasks.apply(task.id, (tx) => {
      const child = tx.task.children.get(id);
      if (child?.syncing && child.epoch === epoch) syncNow(tx, child);
    });
  }

  #sync(task: TaskRecord, child: Child): void {
    const parent = this.#parents.get(task.id) ?? this.#watch(task);
    const lease = new Lease(this.#env, parent, child);
    parent.leases.get(child.id)?.abandon();
    parent.leases.set(child.id, lease);
    const done = new SyncAttempt(lease, this.#peers, this.#settings)
      .run()
      // The lease expires, and the attempt is retried.
      .catch((error: unknown) =>
        this.#env.log.error({ ...lease.logFields, error: describeError(error) }, "A sync with a child failed"),
      )
      .finally(() => {
        this.#attempts.delete(lease);
        if (parent.leases.get(child.id) === lease) parent.leases.delete(child.id);
        if (parent.leases.size > 0 || this.#parents.get(task.id) !== parent) return;
        parent.unwatch?.();
        this.#parents.delete(task.id);
      });
    this.#attempts.set(lease, done);
  }

  #watch(known: TaskRecord): Parent {
    const parent: Parent = { task: known, leases: new Map() };
    parent.unwatch = this.#env.tasks.watch(known, (task, change) => {
      // Only the leases of changed rows are refreshed, so that 2,000 children do not each inspect every commit.
      const changed =
        change?.before?.version === parent.task.version ? change.children.map(({ key }) => key) : parent.leases.keys();
      parent.task = task ?? parent.task;
      for (const id of changed) parent.leases.get(id)?.[task ? "refresh" : "abandon"]();
    });
    this.#parents.set(known.id, parent);
    return parent;
  }

  async #notifyParent({ id, seq, chain }: TaskRecord): Promise<void> {
    const { tasks } = this.#env;
    await tasks.apply(chain?.parent?.taskId ?? "", (tx) =>
      markNotified(tx, tx.task.children.get(chain?.delegationId ?? "")),
    );
    await tasks.apply(id, ({ task }) => {
      if (task.seq === seq) task.features.notifyParentAt = undefined;
    });
  }
}
