/** One go at one hop, from its claim until it is put down with a time for the next. */

import { hash, randomBytes } from "node:crypto";
import type { Client } from "../../client/client.ts";
import { isTransient } from "../../client/retry.ts";
import { isLoopback } from "../../net/addresses.ts";
import { after, within } from "../../net/timeout.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Task } from "../../protocol/types.ts";
import type { Hop } from "../../store/hop-records.ts";
import { describeError } from "../../telemetry/log.ts";
import type { Draft } from "../state/draft.ts";
import { announce, closeHop, concludeHop } from "../state/hops.ts";
import { cancelChild } from "./cancel.ts";
import { account, costIn } from "./child.ts";
import { Follow, outcomeOf } from "./follow.ts";
import type { Line } from "./line.ts";
import { timedOut, verdictOn } from "./outcomes.ts";
import type { Peers } from "./peers.ts";
import { digestOf } from "./questions.ts";
import { Relay } from "./relay.ts";
import type { DelegationSettings } from "./settings.ts";
import { concludeWithChild, scanLastWords } from "./stand-in.ts";
import { paceOf } from "./switchboard.ts";

export const DOORBELL_PATH = "/delegations";

const FIRST_WAIT = 200;
/** How long a timeout waits for a last look at what the child has so far. */
const LAST_LOOK = 1000;
const LONGEST_RETRY_AFTER = 3_600_000;
const CANCEL_PATIENCE = 7 * 86_400_000;

export class Visit {
  readonly #line: Line;
  readonly #peers: Peers;
  readonly #settings: DelegationSettings;
  #follow: Follow | undefined;

  constructor(line: Line, peers: Peers, settings: DelegationSettings) {
    this.#line = line;
    this.#peers = peers;
    this.#settings = settings;
  }

  async run(): Promise<void> {
    const line = this.#line;
    const { env, hop } = line;
    const left = hop.deadline - env.ledger.now();
    const expire = (): void => void this.#timeOut(() => this.#follow?.partial()).catch(() => {});
    const timer = hop.closing || left <= 0 ? undefined : after(left, expire);
    try {
      if (hop.closing) await this.#peers.use(line, (client) => cancelChild(line, client));
      else if (left <= 0) await this.#timeOut(() => this.#lastLook());
      else await this.#peers.use(line, (client) => this.#attend(client));
    } catch (error) {
      if (line.holds) await this.#failed(error);
    } finally {
      clearTimeout(timer);
      line.close();
    }
  }

  async #attend(client: Client): Promise<void> {
    const line = this.#line;
    this.#follow = new Follow(line, client, this.#settings.quietAfter);
    await this.#follow.run().catch((error: unknown) => {
      if (line.holds) throw error;
    });
    const { latest } = this.#follow;
    if (!line.holds || !latest) return;
    const digest = digestOf(latest);
    const doorbell = line.hop.doorbell ?? (await this.#askForPush(client, latest.id));
    await line.write((draft, hop) => {
      const seen = hop.seen?.digest === digest ? hop.seen : { digest, since: draft.now };
      Object.assign(hop, { failures: 0, seen, doorbell });
      // The longer a child has been quiet, the less a late look at it matters.
      const longest = this.#settings.pollInterval * (doorbell ? 10 : 1);
      const wait = Math.min(Math.max((draft.now - seen.since) / 4, FIRST_WAIT), longest);
      putDown(draft, hop, hop.local ? Infinity : wait);
    });
  }

  /** A notification only says that it is time to look, so nothing in it need be believed. */
  async #askForPush(client: Client, taskId: string): Promise<Hop["doorbell"]> {
    const { env, task, hop } = this.#line;
    if (!client.card.capabilities.pushNotifications) return undefined;
    const site = env.siteUrl(hop.dialled);
    const isNear = (url: string): boolean => isLoopback(new URL(url.includes("://") ? url : `http://${url}`).hostname);
    if (isNear(site) && !isNear(client.interface.url)) return false;
    const token = randomBytes(18).toString("base64url");
    try {
      const url = `${site}${DOORBELL_PATH}/${task.id}/${token}`;
      await client.createTaskPushNotificationConfig({ taskId, id: hop.id, url });
      return hash("sha256", token);
    } catch (error) {
      if (isTransient(error)) return undefined;
      env.log.debug({ ...this.#line.logFields, error: describeError(error) }, "A child will not push, and is polled");
      return false;
    }
  }

  async #lastLook(): Promise<Task | undefined> {
    const line = this.#line;
    const { childId: id } = line.hop;
    let task: Task | undefined;
    const look = async (client: Client): Promise<void> => {
      if (id === undefined) return;
      const latest = await client.getTask({ id }, { signal: line.signal });
      await new Relay(line).take({ task: latest });
      ({ task } = await outcomeOf(line, latest));
    };
    if (id !== undefined) await this.#peers.use(line, look).catch(() => {});
    return task;
  }

  async #timeOut(look: () => Promise<Task | undefined> | undefined): Promise<void> {
    let task: Task | undefined;
    await within(
      LAST_LOOK,
      Promise.resolve(look()).then((seen) => (task = seen)),
    );
    if (task && this.#line.hop.standIn) await scanLastWords(this.#line, { task });
    await this.#line.write((draft, hop) => {
      // It may have finished in time, while nobody was looking.
      const done = task?.status.state === "TASK_STATE_COMPLETED";
      if (done) closeHop(draft, hop, "completed");
      account(draft, hop, task && costIn(task));
      if (done) concludeWithChild(draft, hop, { task });
      else concludeHop(draft, hop, { task, error: timedOut(hop) });
    });
  }

  async #failed(error: unknown): Promise<void> {
    const line = this.#line;
    const { env, hop, logFields } = line;
    const now = env.ledger.now();
    const fields = { ...logFields, target: hop.target, error: describeError(error) };
    const verdict = hop.closing ? undefined : verdictOn(hop, error, now);
    if (verdict) {
      env.log.warn(fields, "A delegation failed");
      const task = await this.#follow?.partial();
      return line.write((draft, own) => concludeHop(draft, own, { task, error: verdict }));
    }
    if (hop.closing && now - hop.closing.since > CANCEL_PATIENCE) {
      env.log.error(fields, "A child could not be canceled, and may still be open");
      return line.write((draft, own) => closeHop(draft, own, "lost"));
    }
    env.log[hop.failures === 0 ? "warn" : "debug"](
      fields,
      `A child could not be ${hop.closing ? "canceled" : "reached"}, and will be tried again`,
    );
    const doubled = Math.min(FIRST_WAIT * 2 ** Math.min(hop.failures, 30), this.#settings.pollInterval);
    const asked = Math.min((error instanceof A2AError && error.retryAfter) || 0, LONGEST_RETRY_AFTER);
    const wait = Math.max(doubled * (1 - Math.random() / 4), asked);
    await line.write((draft, own) => {
      own.failures++;
      const unborn = own.childId === undefined && !own.closing;
      putDown(draft, own, unborn ? Math.min(wait, own.patientUntil - draft.now) : wait);
    });
  }
}

function putDown(draft: Draft, hop: Hop, wait: number): void {
  const { now, task } = draft;
  if (task.gatherUntil !== undefined) announce(draft, hop);
  const pace = paceOf(task) || 1;
  const next = Math.ceil((hop.rung ? now : now + wait) / pace) * pace;
  const dueAt = Math.min(next, hop.closing ? Infinity : Math.ceil(hop.deadline));
  Object.assign(hop, { epoch: hop.epoch + 1, dueAt, visited: undefined, rung: undefined });
}
