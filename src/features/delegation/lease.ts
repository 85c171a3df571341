import type { Client } from "../../client/client.ts";
import type { Child } from "../../engine/records/child.ts";
import type { Owner, TaskRecord } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { syncNow } from "../../engine/transitions/children.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { Allowances } from "../budgets/allowances.ts";
import { respondWithTask } from "../direct-reply/direct-reply.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { closeChild } from "./transitions.ts";

/** A sync attempt that does not renew its lease for this long counts as dead. */
export const LEASE_MS = 9000;
const SUPERSEDED = new ErrandError("SUPERSEDED", "Another sync attempt has taken over.");

export interface DelegationEnvironment extends FeatureEnvironment {
  allowances: Allowances;
}

/**
 * One sync attempt's right to write a child's row. It ends when an answer, a cancel or a new lease increments the
 * epoch.
 */
export class Lease {
  readonly env: DelegationEnvironment;
  /** The row as last committed while the lease held. */
  child: Child;
  /** The client for the child, once it is connected. */
  client: Client | undefined;
  readonly #parent: { readonly task: TaskRecord };
  readonly #abort = new AbortController();
  readonly #renewal: NodeJS.Timeout;
  #kept = false;
  #superseded = false;

  constructor(env: DelegationEnvironment, parent: { readonly task: TaskRecord }, child: Child) {
    this.env = env;
    this.child = child;
    this.#parent = parent;
    const renew = (): void =>
      void this.write(({ now }, own) => Object.assign(own, { dueAt: now + LEASE_MS })).catch(() => {});
    this.#renewal = setInterval(renew, LEASE_MS / 3).unref();
  }

  /** The parent, as last committed. */
  get task(): TaskRecord {
    return this.#parent.task;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get holds(): boolean {
    return !this.#superseded;
  }

  get kept(): boolean {
    return this.#kept;
  }

  get owner(): Owner & { taskId: string } {
    return { agent: this.task.agent, caller: this.task.caller, taskId: this.task.id };
  }

  get logFields(): object {
    return { ...idsOf(this.task), delegate: this.child.name, childId: this.child.taskId };
  }

  /** Call it when the row may have changed. */
  refresh(): void {
    const child = this.#heldIn(this.task);
    if (child) this.child = child;
    else this.abandon();
  }

  /** The change applies only while the lease holds. */
  write(change: (tx: Transaction, child: Child) => unknown): Promise<void> {
    if (this.#superseded) return Promise.resolve();
    return this.env.tasks.write(this.task.id, (tx) => {
      const child = this.#heldIn(tx.task);
      if (child) change(tx, child);
    });
  }

  /** Stores the child's id, even if the lease has ended: a child that is no longer wanted must still be canceled. */
  async adopt(taskId: string, contextId?: string): Promise<string> {
    await this.env.tasks.write(this.task.id, (tx) => {
      const child = tx.task.children.get(this.child.id);
      if (!child || child.taskId !== undefined) return;
      // The failed task has already counted this child's cost so far.
      if (taskId === child.resumes?.childId) child.cost = { ...child.resumes.cost };
      Object.assign(child, { taskId, request: undefined, failures: 0, contextId: contextId || child.contextId });
      if (child.standIn) respondWithTask(tx);
      if (child.epoch !== this.child.epoch) syncNow(tx, Object.assign(child, { closed: undefined }));
    });
    this.keep(false);
    return taskId;
  }

  /**
   * Records that the first message created no task: it was not sent, was refused, or got a direct reply. This is stored
   * even if the lease has ended. Otherwise a cancel would keep looking for a child that does not exist.
   */
  noChild(sentAt: number | undefined, how: { before: number | undefined } | "replied"): Promise<void> {
    return this.env.tasks.write(this.task.id, (tx) => {
      const child = tx.task.children.get(this.child.id);
      if (!child || child.taskId !== undefined || child.sentAt !== sentAt) return;
      if (how !== "replied") child.sentAt = how.before;
      if (child.closing && (how === "replied" || child.sentAt === undefined))
        closeChild(tx, child, how === "replied" ? how : "none");
    });
  }

  /** While kept, the signal outlives the lease, because the reply to a first message is needed to find its child. */
  keep(kept: boolean): void {
    this.#kept = kept;
    if (this.#superseded && !kept) this.abort(SUPERSEDED);
  }

  abort(reason: unknown): void {
    this.#abort.abort(reason);
  }

  /** Gives up the lease without writing anything, as a crash would. */
  abandon(): void {
    this.#superseded = true;
    this.keep(this.#kept);
  }

  close(): void {
    clearInterval(this.#renewal);
    this.#kept = false;
    this.abandon();
  }

  #heldIn({ children }: TaskRecord): Child | undefined {
    const child = this.#superseded ? undefined : children.get(this.child.id);
    return child?.epoch === this.child.epoch ? child : undefined;
  }
}
