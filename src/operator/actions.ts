/** What an operator can do to a task. Each action is added to the audit log, and bypasses `authorize`. */

import { hash, randomUUID } from "node:crypto";
import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Actor } from "../engine/records/audit.ts";
import type { Remedy, TaskRecord } from "../engine/records/task.ts";
import { scannedMessage } from "../engine/scan.ts";
import type { Transaction } from "../engine/transaction.ts";
import { answer } from "../engine/transitions/answers.ts";
import { actorOf } from "../engine/transitions/audit.ts";
import { cancel, failHeld, release } from "../engine/transitions/lifecycle.ts";
import { applyRemedy } from "../engine/transitions/remedies.ts";
import { answerSealer } from "../features/credentials/secrets.ts";
import { revived, settleWebhook } from "../features/webhooks/rows.ts";
import type { Caller } from "../protocol/caller.ts";
import { A2AError } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { stateName } from "../protocol/states.ts";
import type { Message, Part } from "../protocol/types.ts";
import { limitsOf } from "../service/intake/terms.ts";
import { beginSuccessor, isResumable, latestOf, storeSuccessor } from "../service/resume/successors.ts";
import type { Runtime } from "../service/runtime.ts";
import { contextIn } from "../telemetry/trace-context.ts";
import { type Operator, operatorIn, subjectOf } from "./identity.ts";

export class Actions {
  readonly #runtime: Runtime;
  readonly subject: string;
  readonly operator: Operator;
  readonly #before: ((tx: Transaction) => void) | undefined;

  /** `before` runs first in the transaction of an action, and may refuse it. */
  constructor(runtime: Runtime, operator: Operator, before?: (tx: Transaction) => void) {
    this.#before = before;
    this.#runtime = runtime;
    this.subject = subjectOf(operator);
    this.operator = operator;
  }

  async answer(taskId: string, questionId: string, parts: Part[]): Promise<TaskRecord> {
    const { env, tasks } = this.#runtime;
    const given: Message = { messageId: randomUUID(), role: "ROLE_USER", taskId, parts, metadata: { questionId } };
    const { agent, caller } = await tasks.read(taskId);
    const message = await scannedMessage(env, { agent, caller }, given);
    const request = { extensions: [], acceptedOutputModes: [], metadata: {} };
    return this.#apply(taskId, (tx, by) => answer(tx, answerSealer(env.vault), message, { by, request }));
  }

  /** Its children are canceled too. */
  cancel(taskId: string, reason: string): Promise<TaskRecord> {
    return this.#apply(taskId, (tx, by) => cancel(tx, by, reason));
  }

  release(taskId: string): Promise<TaskRecord> {
    return this.#apply(taskId, (tx, by) => release(held(tx), actorOf(by)));
  }

  /** `changeId` identifies the change that the operator saw. A later replay may have found a different one. */
  accept(taskId: string, changeId: string): Promise<TaskRecord> {
    return this.#apply(taskId, (tx, by) => {
      const { remedy } = held(tx).task;
      if (remedy?.kind !== "accept" || changeIdOf(remedy) !== changeId) {
        throw refusal(tx.task, "The task is not held for that change. Read it again.");
      }
      applyRemedy(tx, remedy, actorOf(by));
    });
  }

  resend(taskId: string): Promise<TaskRecord> {
    return this.#apply(taskId, (tx, by) => {
      const { remedy } = held(tx).task;
      if (remedy?.kind !== "resend") throw refusal(tx.task, "The task is not held for a child. Read it again.");
      applyRemedy(tx, remedy, actorOf(by));
    });
  }

  fail(taskId: string, reason: string): Promise<TaskRecord> {
    return this.#apply(taskId, (tx, by) => failHeld(held(tx), actorOf(by), reason));
  }

  /** With `deadAt`, only if the webhook was given up at that time, and not again since. */
  async retryWebhook(taskId: string, webhookId: string, deadAt?: number): Promise<TaskRecord> {
    const { env, tasks } = this.#runtime;
    const ref = { taskId, id: webhookId };
    const task = await tasks.read(taskId);
    const webhook = await env.outbox.webhook(ref);
    if (webhook?.deadAt === undefined)
      throw refusal(task, `The task has no webhook ${quote(webhookId)} that was given up.`);
    if (deadAt !== undefined && deadAt !== webhook.deadAt) throw refusal(task, "The webhook has been retried since.");
    const audited = await this.#apply(taskId, (tx, by) => {
      tx.audit({ kind: "webhook-retried", by: actorOf(by), webhookId });
      tx.rows.push(...settleWebhook(revived(webhook, tx.now), undefined));
    });
    env.outbox.wake(webhook);
    return audited;
  }

  /** The new task belongs to the original caller. If a successor exists and has not failed, it is returned instead. */
  async resume(id: string): Promise<TaskRecord> {
    const { tasks } = this.#runtime;
    const named = await tasks.read(id);
    const agent = this.#agentToResume(named);
    const latest = await latestOf(tasks, named);
    return isResumable(latest) ? this.#succeed(latest, agent) : latest;
  }

  /** Resolves to the task's own successor, which is made if there is none. Unlike `resume`, it never resumes that in turn. */
  async resumeOnce(id: string): Promise<TaskRecord> {
    const { tasks } = this.#runtime;
    const named = await tasks.read(id);
    if (!named.resume?.as && named.features.reruns)
      throw refusal(named, "The task has been run again from a step, so a resume would do its work twice.");
    return named.resume?.as ? tasks.read(named.resume.as) : this.#succeed(named, this.#agentToResume(named));
  }

  #agentToResume(task: TaskRecord): PreparedAgent {
    const agent = this.#runtime.env.agents.get(task.agent);
    const obstacle = whyNotResumable(task, agent);
    if (obstacle || !agent) throw refusal(task, `The task cannot be resumed: ${obstacle}.`);
    return agent;
  }

  async #succeed(failed: TaskRecord, agent: PreparedAgent): Promise<TaskRecord> {
    const { env, tasks, runner } = this.#runtime;
    const { id: from, caller, contextId, skill } = failed;
    const by = actorOf(this.#in(failed));
    const now = tasks.now();
    const id = env.store.newId();
    const parts = [{ text: `Resume the task ${from}.` }];
    const message: Message = {
      messageId: `resume-${from}`,
      role: "ROLE_USER",
      contextId,
      parts,
      referenceTaskIds: [from],
    };
    const trace = failed.chain?.traceparent === undefined ? undefined : contextIn(failed);
    const limits = limitsOf({ agent, caller, extensions: [], trace }, message, now);
    const head = {
      id,
      agent: agent.id,
      caller,
      contextId,
      skill,
      createdAt: now,
      ...limits,
      partialArtifacts: failed.partialArtifacts,
    };
    const tx = await beginSuccessor(env, failed, head, { ...message, taskId: id }, { by, byOperator: true });
    return storeSuccessor(tasks, runner, failed, tx);
  }

  #in({ caller: { tenant } }: TaskRecord): Caller & Actor {
    return { ...operatorIn(tenant, this.operator), scopes: [] };
  }

  #apply(id: string, transition: (tx: Transaction, by: Caller & Actor) => unknown): Promise<TaskRecord> {
    return this.#runtime.tasks.change(id, (tx) => {
      this.#before?.(tx);
      transition(tx, this.#in(tx.task));
    });
  }
}

export function changeIdOf({ key, digest }: Remedy & { kind: "accept" }): string {
  return hash("sha256", `${key} ${digest}`).slice(0, 16);
}

export function whyNotResumable(task: TaskRecord, agent: PreparedAgent | undefined): string | undefined {
  const { state } = task.status;
  if (state !== "TASK_STATE_FAILED") return `it is ${stateName(state)}, and has not failed`;
  if (!isResumable(task)) return "it failed before it had begun, so send its message again";
  if (!agent) return `this server does not serve the agent ${quote(task.agent)}, so ask one that does`;
  return agent.executor && "its agent keeps no checkpoints, so send its message again";
}

function held(tx: Transaction): Transaction {
  if (tx.task.held !== undefined) return tx;
  throw refusal(tx.task, `The task is ${stateName(tx.state)}, and not held. Read it again.`);
}

function refusal({ id: taskId }: TaskRecord, message: string): A2AError {
  return new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId } });
}
