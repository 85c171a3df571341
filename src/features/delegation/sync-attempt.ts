/** One sync attempt with one child, from taking the lease to scheduling the next attempt. */

import { hash, randomBytes } from "node:crypto";
import type { Client } from "../../client/client.ts";
import { withLastWords } from "../../client/lenient/last-words.ts";
import { isTransient } from "../../client/retry.ts";
import type { Child } from "../../engine/records/child.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { isLoopback } from "../../net/addresses.ts";
import { after, within } from "../../net/timeout.ts";
import { backoffMs } from "../../protocol/backoff.ts";
import { A2AError } from "../../protocol/errors.ts";
import { withoutFileLinks } from "../../protocol/files.ts";
import type { Task } from "../../protocol/types.ts";
import { describeError } from "../../telemetry/log.ts";
import { cancelChild } from "./cancel.ts";
import { account, costIn } from "./first-message.ts";
import { Follow, outcomeOf } from "./follow.ts";
import type { Lease } from "./lease.ts";
import { describeForLog, failureFor, timedOut } from "./outcomes.ts";
import type { Peers } from "./peers.ts";
import { digestOf } from "./questions.ts";
import { Relay } from "./relay.ts";
import type { DelegationSettings } from "./settings.ts";
import { concludeWithChild, scanFinalMessage } from "./stand-in.ts";
import { announce, closeChild, settleChild } from "./transitions.ts";

export const CALLBACK_PATH = "/delegations";

const MIN_WAIT_MS = 200;
/** How long a timeout waits for a final read of the child's partial result. */
const FINAL_READ_MS = 1000;
const MAX_RETRY_AFTER_MS = 3_600_000;
const MAX_CANCEL_MS = 7 * 86_400_000;

export class SyncAttempt {
  readonly #lease: Lease;
  readonly #peers: Peers;
  readonly #settings: DelegationSettings;
  #follow: Follow | undefined;

  constructor(lease: Lease, peers: Peers, settings: DelegationSettings) {
    this.#lease = lease;
    this.#peers = peers;
    this.#settings = settings;
  }

  async run(): Promise<void> {
    const lease = this.#lease;
    const { env, child } = lease;
    const left = child.deadline - env.tasks.now();
    const expire = (): void => void this.#timeOut(() => this.#follow?.partial()).catch(() => {});
    const timer = child.closing || left <= 0 ? undefined : after(left, expire);
    try {
      if (child.closing) await this.#peers.use(lease, (client) => cancelChild(lease, client));
      else if (left <= 0) await this.#timeOut(() => this.#finalRead());
      else await this.#peers.use(lease, (client) => this.#followChild(client));
    } catch (error) {
      if (lease.holds) await this.#failed(error);
    } finally {
      clearTimeout(timer);
      lease.close();
    }
  }

  async #followChild(client: Client): Promise<void> {
    const lease = this.#lease;
    this.#follow = new Follow(lease, client, this.#settings.quietAfter);
    await this.#follow.run().catch((error: unknown) => {
      if (lease.holds) throw error;
    });
    const { latest } = this.#follow;
    if (!lease.holds || !latest) return;
    const digest = digestOf(withoutFileLinks(latest));
    const callback = lease.child.callback ?? (await this.#askForPush(client, latest.id));
    await lease.write((tx, child) => {
      const seen = child.seen?.digest === digest ? child.seen : { digest, since: tx.now };
      Object.assign(child, { failures: 0, seen, callback });
      // The longer a child has been quiet, the less often it is polled.
      const maxWait = this.#settings.pollInterval * (callback ? 10 : 1);
      const wait = Math.min(Math.max((tx.now - seen.since) / 4, MIN_WAIT_MS), maxWait);
      scheduleNext(tx, child, child.local ? Infinity : wait);
    });
  }

  /** Registers a callback URL with the child. A notification only triggers a read, so its body need not be trusted. */
  async #askForPush(client: Client, taskId: string): Promise<Child["callback"]> {
    const { env, task, child } = this.#lease;
    if (!client.card.capabilities.pushNotifications) return undefined;
    const site = env.siteUrl(child.requestOrigin);
    const isLocal = (url: string): boolean => isLoopback(new URL(url.includes("://") ? url : `http://${url}`).hostname);
    if (isLocal(site) && !isLocal(client.interface.url)) return false;
    const token = randomBytes(18).toString("base64url");
    try {
      const url = `${site}${CALLBACK_PATH}/${task.id}/${token}`;
      await client.createTaskPushNotificationConfig({ taskId, id: child.id, url });
      return hash("sha256", token);
    } catch (error) {
      if (isTransient(error)) return undefined;
      env.log.debug({ ...this.#lease.logFields, error: describeError(error) }, "A child will not push, and is polled");
      return false;
    }
  }

  async #finalRead(): Promise<Task | undefined> {
    const lease = this.#lease;
    const { taskId: id } = lease.child;
    let task: Task | undefined;
    const read = async (client: Client): Promise<void> => {
      if (id === undefined) return;
      const latest = withLastWords(await client.getTask({ id }, { signal: lease.signal }));
      await new Relay(lease).take({ task: latest });
      ({ task } = await outcomeOf(lease, latest));
    };
    if (id !== undefined) await this.#peers.use(lease, read).catch(() => {});
    return task;
  }

  async #timeOut(read: () => Promise<Task | undefined> | undefined): Promise<void> {
    let task: Task | undefined;
    await within(
      FINAL_READ_MS,
      Promise.resolve(read()).then((seen) => (task = seen)),
    );
    if (task && this.#lease.child.standIn) await scanFinalMessage(this.#lease, { task });
    await this.#lease.write((tx, child) => {
      // The child may have completed in time, between two polls.
      const done = task?.status.state === "TASK_STATE_COMPLETED";
      if (done) closeChild(tx, child, "completed");
      account(tx, child, task && costIn(task));
      if (done) concludeWithChild(tx, child, { task });
      else settleChild(tx, child, { task, error: timedOut(child) });
    });
  }

  async #failed(error: unknown): Promise<void> {
    const lease = this.#lease;
    const { env, child, logFields } = lease;
    const now = env.tasks.now();
    const fields = { ...logFields, target: child.target, error: describeForLog(error, env.captureContent) };
    const verdict = child.closing ? undefined : failureFor(child, error, now);
    if (verdict) {
      env.log.warn(fields, "A delegation failed");
      const task = await this.#follow?.partial();
      return lease.write((tx, own) => settleChild(tx, own, { task, error: verdict }));
    }
    if (child.closing && now - child.closing.since > MAX_CANCEL_MS) {
      env.log.error(fields, "A child could not be canceled, and may still be open");
      return lease.write((tx, own) => closeChild(tx, own, "lost"));
    }
    env.log[child.failures === 0 ? "warn" : "debug"](
      fields,
      `A child could not be ${child.closing ? "canceled" : "reached"}, and will be tried again`,
    );
    const asked = Math.min((error instanceof A2AError && error.retryAfter) || 0, MAX_RETRY_AFTER_MS);
    const wait = Math.max(backoffMs(child.failures + 1, MIN_WAIT_MS, this.#settings.pollInterval), asked);
    await lease.write((tx, own) => {
      own.failures++;
      const awaitsTask = own.taskId === undefined && !own.closing;
      scheduleNext(tx, own, awaitsTask ? Math.min(wait, own.patientUntil - tx.now) : wait);
    });
  }
}

function scheduleNext(tx: Transaction, child: Child, wait: number): void {
  const { now, task } = tx;
  if (task.gatherUntil !== undefined) announce(tx, child);
  const next = Math.ceil(child.notified ? now : now + wait);
  const dueAt = Math.min(next, child.closing ? Infinity : Math.ceil(child.deadline));
  Object.assign(child, { epoch: child.epoch + 1, dueAt, syncing: undefined, notified: undefined });
}
