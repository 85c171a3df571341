/** A sync attempt for a wanted child: it sends what is pending, and listens until the child ends, asks or is quiet. */

import type { Client } from "../../client/client.ts";
import { ConnectionError } from "../../client/errors.ts";
import type { Following } from "../../client/following/following.ts";
import { HISTORY_LENGTH, isWordless, withLastWords } from "../../client/lenient/last-words.ts";
import { isTransient, mayHaveArrived } from "../../client/retry.ts";
import { bytesOf } from "../../engine/recordable.ts";
import type { Child, ChildAnswer, ChildOutcome } from "../../engine/records/child.ts";
import { scanned } from "../../engine/scan.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { metadataFor } from "../../engine/transitions/answers.ts";
import { syncNow } from "../../engine/transitions/children.ts";
import { type Cost, overrun, withoutTerms } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { withoutFileLinks } from "../../protocol/files.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { recognisesRetries } from "../../protocol/methods.ts";
import { isHeld, isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import type { Message, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";
import { dropCredential, openAnswer } from "../credentials/secrets.ts";
import { forChild, fromChild } from "./child-files.ts";
import { refusesToResume, takeOver } from "./earlier-child.ts";
import { account, begin, costIn, nameOf, search, withTerms } from "./first-message.ts";
import type { Lease } from "./lease.ts";
import { CANNOT_RESUME, endingOf, failure, IN_DOUBT, NOT_LISTED_YET, QUIET, reasonIn, timedOut } from "./outcomes.ts";
import { askedIn, digestOf, mirror, pauseOf } from "./questions.ts";
import { Relay } from "./relay.ts";
import { overLimit, SizeGuard } from "./size.ts";
import { adoptMetadata, concludeWithChild, scanFinalMessage } from "./stand-in.ts";
import { closeChild, mirrorHold, settleChild } from "./transitions.ts";

export class Follow {
  readonly #lease: Lease;
  readonly #client: Client;
  readonly #quietAfter: number;
  readonly #relay: Relay;
  readonly #sizeGuard: SizeGuard;
  /** The metadata of the latest status update. */
  #lastMetadata: JsonObject | undefined;
  /** An event has carried metadata since the last snapshot of the child. */
  #metadataInDoubt = false;
  #source: { readonly task: Task | undefined } | undefined;

  constructor(lease: Lease, client: Client, quietAfter: number) {
    this.#lease = lease;
    this.#client = client;
    this.#quietAfter = quietAfter;
    this.#relay = new Relay(lease);
    this.#sizeGuard = new SizeGuard(lease.env.limits.delegateResultBytes);
  }

  /** The child as this attempt last saw it. */
  get latest(): Task | undefined {
    return this.#source?.task;
  }

  async run(): Promise<void> {
    const lease = this.#lease;
    const { child, signal } = lease;
    const id = child.taskId ?? (await this.#recover());
    if (id === undefined) return this.#begin();
    const task = await this.#read(id);
    this.#source = { task };
    const [answer] = child.answers;
    if (answer) return this.#answer(task, answer);
    if (digestOf(withoutFileLinks(task)) === child.seen?.digest) return;
    if (!isAtRest(task.status)) return this.#listen(this.#client.follow(id, { signal }));
    await this.#take({ task });
    await this.#conclude(task);
  }

  /** The history is read only if the child has ended or paused without a message. */
  async #read(id: string): Promise<Task> {
    const { signal } = this.#lease;
    const task = await this.#client.getTask({ id, historyLength: 0 }, { signal });
    if (!isWordless(task)) return task;
    return withLastWords(await this.#client.getTask({ id, historyLength: HISTORY_LENGTH }, { signal }));
  }

  /** Finds an existing child: a failed task's, or one whose first reply was lost. Throws if a resend is not safe. */
  async #recover(): Promise<string | undefined> {
    const { sentAt, resumes } = this.#lease.child;
    if (sentAt === undefined) return resumes && takeOver(this.#lease, this.#client, resumes);
    const found = await search(this.#lease, this.#client);
    if (typeof found === "object") return this.#lease.adopt(found.id);
    if (recognisesRetries(this.#client.card)) return undefined;
    // An agent that lists tasks may not have listed this one yet.
    if (this.#lease.child.sendsOnce) throw found === "absent" ? NOT_LISTED_YET : IN_DOUBT;
    if (found === "unknown") {
      this.#lease.env.log.warn(
        this.#lease.logFields,
        "A message that may have arrived is sent again, and may make a second child",
      );
    }
    return undefined;
  }

  async #begin(): Promise<void> {
    const lease = this.#lease;
    const { sentAt, contextId, id } = lease.child;
    await lease.env.allowances.enforce(lease.task);
    const parts = await forChild(lease, this.#client, lease.child.request?.parts ?? []);
    const now = lease.env.tasks.now();
    await lease.write((_, child) => Object.assign(child, { sentAt: now, agentName: nameOf(this.#client) }));
    if (lease.signal.aborted) await lease.noChild(now, { before: sentAt });
    lease.signal.throwIfAborted();
    lease.keep(true);
    try {
      await this.#listen(begin(lease, this.#client, parts));
      if (!this.latest) await lease.noChild(now, "replied");
    } catch (error) {
      if (!lease.kept) throw error;
      lease.keep(false);
      const refused =
        error instanceof A2AError &&
        !isTransient(error) &&
        !["INVALID_AGENT_RESPONSE", "INTERNAL_ERROR"].includes(error.code);
      const notDelivered = (isTransient(error) || error instanceof ConnectionError) && !mayHaveArrived(error);
      if (refused || notDelivered) await lease.noChild(now, { before: sentAt });
      if (refusesToResume(error)) {
        if (!lease.child.resumes?.mayResend) throw CANNOT_RESUME;
        return lease.write((tx, child) => syncNow(tx, Object.assign(child, { resumes: undefined })));
      }
      // §3.4.1 lets an agent refuse a context that it did not make.
      if (!(refused && !lease.child.local && contextId === id && /context/i.test(error.message))) throw error;
      await lease.write((tx, child) => syncNow(tx, Object.assign(child, { contextId: undefined })));
    }
  }

  async #answer(task: Task, answer: ChildAnswer): Promise<void> {
    const lease = this.#lease;
    const { source, messageId, secret, by } = answer;
    const sent = (tx: Transaction, child: Child): void => {
      child.answers = child.answers.filter((other) => other.messageId !== messageId);
      child.seen = undefined;
      dropCredential(tx, secret);
      if (child.answers.length > 0) syncNow(tx, child);
    };
    const dropped = (refusal?: string): Promise<void> =>
      lease.write((tx, child) => {
        sent(tx, child);
        syncNow(tx, Object.assign(child, { refusal }));
      });
    // The pause has no question id, so a late answer would be applied to the child's next pause.
    if (isTerminal(task.status.state) || ("pause" in source && source.pause !== pauseOf(task.status))) return dropped();
    const sealed = secret === undefined ? undefined : await openAnswer(lease.env.vault, lease.task.id, secret);
    if (secret !== undefined && !sealed) return dropped("It has been deleted from the store.");
    const own = sealed ? metadataFor(lease.child, sealed.message) : answer.metadata;
    const metadata = withTerms("questionId" in source ? { ...own, ...source } : own, { relayedFrom: by });
    let taken = false;
    try {
      const parts = await forChild(lease, this.#client, (sealed?.message ?? answer).parts ?? []);
      const following = this.#client.stream(parts, { taskId: task.id, messageId, metadata, signal: lease.signal });
      const onTaken = (): Promise<void> => {
        taken = true;
        return lease.write(sent);
      };
      await this.#listen(following, { messageId, onTaken });
    } catch (error) {
      const retryable = ["UNAUTHENTICATED", "INTERNAL_ERROR", "TASK_NOT_FOUND", "INVALID_AGENT_RESPONSE"];
      if (taken || !(error instanceof A2AError) || isTransient(error) || retryable.includes(error.code)) throw error;
      lease.env.log.warn({ ...lease.logFields, code: error.code }, "A child refused an answer");
      const isLate =
        error.code === "UNSUPPORTED_OPERATION" || error.violations.some(({ field }) => field.endsWith("questionId"));
      await dropped(isLate ? undefined : reasonIn(error));
    }
  }

  /** With an `answer`, the first event is the task from before the answer, unless an earlier attempt sent it. */
  async #listen(following: Following, answer?: { messageId: string; onTaken: () => Promise<void> }): Promise<void> {
    const lease = this.#lease;
    let quiet: NodeJS.Timeout | undefined;
    let pending = answer?.onTaken;
    let status: TaskStatus | undefined;
    const acknowledge = async (): Promise<void> => {
      const once = pending;
      pending = undefined;
      await once?.();
    };
    const onQuiet = (): void => {
      if ("isSettling" in following && following.isSettling) quiet?.refresh();
      else lease.abort(QUIET);
    };
    try {
      for await (const event of following) {
        clearTimeout(quiet);
        this.#source = following;
        if (this.#sizeGuard.isOver(event, following)) throw overLimit(lease.env, "delegateResultBytes");
        const { task } = event;
        status = (task ?? event.statusUpdate)?.status ?? status;
        const isNew = task !== undefined && task.id !== lease.child.taskId;
        if (isNew && lease.child.taskId === undefined) await lease.adopt(task.id, task.contextId);
        // Some agents take each answer as the start of a new task.
        else if (isNew) await lease.write((_, child) => Object.assign(child, { taskId: task.id }));
        if (!task || isNew || task.history?.some(({ messageId }) => messageId === answer?.messageId))
          await acknowledge();
        await this.#take(event);
        // No quiet timeout after a pause or an end, because the next attempt would treat that status as handled.
        if (!pending && !isAtRest(status)) quiet = setTimeout(onQuiet, this.#quietAfter);
      }
      clearTimeout(quiet);
      const { task, message } = await following.result();
      lease.keep(false);
      await acknowledge();
      await this.#conclude(task, message);
    } catch (error) {
      if (error !== QUIET) throw error;
      await acknowledge();
      if (isAtRest(status)) await this.#conclude(following.task);
    } finally {
      clearTimeout(quiet);
    }
  }

  async #take(event: StreamResponse): Promise<void> {
    const lease = this.#lease;
    await this.#relay.take(event);
    const update = event.task ?? event.statusUpdate;
    if (update) this.#lastMetadata = event.statusUpdate?.metadata;
    const added = withoutTerms((event.statusUpdate ?? event.artifactUpdate)?.metadata) !== undefined;
    this.#metadataInDoubt = !event.task && (this.#metadataInDoubt || added);
    if (!update || isTerminal(update.status.state)) return;
    const cost = costIn(update);
    const movedOn = !isInterrupted(update.status.state) && lease.child.questions.length > 0;
    const held = isHeld(update.status);
    if (!cost && !movedOn && held === (lease.child.held ?? false)) return;
    const seen = cost && overrun(cost, lease.child.budget) ? await this.partial() : undefined;
    await lease.write((tx, child) => {
      if (movedOn) mirror(tx, child, []);
      mirrorHold(tx, child, held);
      this.#account(tx, child, cost, seen);
    });
    if (cost) await lease.env.allowances.enforce(lease.task);
  }

  async #conclude(latest: Task | undefined, message?: Message): Promise<void> {
    const lease = this.#lease;
    const { env, owner } = lease;
    const cost = latest && costIn(latest);
    const task = latest && lease.child.standIn && this.#metadataInDoubt ? await this.#withMetadata(latest) : latest;
    if (task && isInterrupted(task.status.state)) {
      if (bytesOf([task.status, message]) > env.limits.requestBytes) throw overLimit(env, "requestBytes");
      const asked = askedIn(task.status, nameOf(this.#client));
      // Some agents reply to an answer with a Message, and leave their question open.
      if (lease.child.standIn && message && asked[0]) asked[0].parts = [...message.parts, ...asked[0].parts];
      for (const one of asked) {
        one.parts = await scanned(
          env,
          "outgoing",
          owner,
          await scanned(env, "incoming", owner, await fromChild(lease, one.parts)),
        );
        if (lease.child.standIn) one.metadata = withoutTerms(task.status.message?.metadata);
      }
      return lease.write((tx, child) => {
        // A question that is being shown must stay in the status.
        if (tx.state === "TASK_STATE_WORKING" && tx.task.held === undefined) adoptMetadata(tx, child, task);
        mirror(tx, child, asked);
      });
    }
    const result = await outcomeOf(lease, task, message);
    if (lease.child.standIn) await scanFinalMessage(lease, result);
    await lease.write((tx, child) => {
      if (!task || isTerminal(task.status.state))
        closeChild(tx, child, task ? stateName(task.status.state) : "replied");
      this.#account(tx, child, cost, result.task);
      const ending = task && endingOf(child, task);
      // A child with the same deadline may report the timeout before the parent notices it.
      if (ending && tx.now >= child.deadline) settleChild(tx, child, { ...result, error: timedOut(child) });
      else concludeWithChild(tx, child, { ...result, error: ending }, this.#lastMetadata);
    });
  }

  /** Reads the task's metadata, because only some agents merge an event's into it. A failed read is ignored. */
  async #withMetadata(task: Task): Promise<Task> {
    const read = this.#client.getTask({ id: task.id, historyLength: 0 }, { signal: this.#lease.signal, timeout: 5000 });
    return { ...task, metadata: (await read.catch(() => task)).metadata };
  }

  #account(tx: Transaction, child: Child, cost: Cost | undefined, task: Task | undefined): void {
    account(tx, child, cost);
    const over = overrun(child.cost, child.budget);
    if (over) settleChild(tx, child, { task, error: failure(child, "BUDGET_EXCEEDED", "was stopped", `${over}.`) });
  }

  /** The child's partial result, to attach to an error. */
  async partial(): Promise<Task | undefined> {
    return (await outcomeOf(this.#lease, this.latest).catch(() => undefined))?.task;
  }
}

function isAtRest(status: TaskStatus | undefined): boolean {
  return status !== undefined && (isTerminal(status.state) || isInterrupted(status.state));
}

/** The child's outcome as the parent's code will get it: without history, checked for size, and scanned. */
export async function outcomeOf(lease: Lease, whole: Task | undefined, last?: Message): Promise<ChildOutcome> {
  const { env, owner } = lease;
  const { task, message } = structuredClone({ task: whole && { ...whole, history: undefined }, message: last });
  if (bytesOf([task, message]) > env.limits.delegateResultBytes) throw overLimit(env, "delegateResultBytes");
  for (const holder of [...(task?.artifacts ?? []), task?.status.message, message]) {
    if (holder) holder.parts = await scanned(env, "incoming", owner, await fromChild(lease, holder.parts));
  }
  return { task, message };
}
