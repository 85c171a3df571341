/** A failed task has one sequence of successors, whoever resumes it. Each task links to the previous and the next. */

import { codeFor } from "../../agent/versions.ts";
import type { Actor } from "../../engine/records/audit.ts";
import type { Start } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { taskNotFound } from "../../engine/records/task.ts";
import type { TaskReader } from "../../engine/repository/task-reader.ts";
import type { TaskRepository } from "../../engine/repository/task-repository.ts";
import type { Runner } from "../../engine/runner.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { NewTask } from "../../engine/transitions/lifecycle.ts";
import { linkSuccessor, newRecord, submit } from "../../engine/transitions/lifecycle.ts";
import { updateCosts } from "../../features/budgets/costs.ts";
import { inheritEventUrls } from "../../features/events/events.ts";
import { joinContext } from "../../features/flow-control/overlap.ts";
import { inheritInbox } from "../../features/inbox/inbox.ts";
import { inheritWebhooks } from "../../features/webhooks/registration.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/types.ts";
import type { ServiceEnvironment } from "../environment.ts";
import { inheritFrom } from "./inheritance.ts";

/** The idempotency record of a resume only has to last until the failed task names its successor. */
const RESUME_RECORD_MS = 30 * 86_400_000;

/** A task that failed before its first run never had its input checked, and has nothing to take over. */
export function hasBegun({ epoch, resume }: TaskRecord): boolean {
  return epoch > 0 || resume?.from !== undefined;
}

export function isResumable(task: TaskRecord): boolean {
  return task.status.state === "TASK_STATE_FAILED" && hasBegun(task);
}

/** The task's latest successor, or the task itself. With `messageId`, it stops at the one that this message began. */
export async function latestOf(tasks: TaskReader, task: TaskRecord, messageId?: string): Promise<TaskRecord> {
  const id = task.resume?.as;
  if (id === undefined) return task;
  const next = await tasks.find(id);
  if (next) return next.messageId === messageId ? next : latestOf(tasks, next, messageId);
  const message = `The task was resumed as ${id}, which has since been deleted. To start anew, send its message again.`;
  throw new A2AError("TASK_NOT_FOUND", message, { metadata: { taskId: id } });
}

/** Builds the first transaction of a task that resumes `failed`, with everything that it inherits. */
export async function beginSuccessor(
  env: ServiceEnvironment,
  failed: TaskRecord,
  head: NewTask,
  message: Message,
  { by, byOperator, start: changes }: { by?: Actor; byOperator?: true; start?: Partial<Start> },
): Promise<Transaction> {
  const { start, inherited } = await inheritFrom(env.tasks, failed, byOperator);
  const tx = env.tasks.begin(newRecord({ ...head, agentVersion: failed.agentVersion }, message.messageId));
  const calls = failed.features.costs?.calls;
  submit(tx, message, { ...start, ...changes }, { ...inherited, by });
  if (calls !== undefined) updateCosts(tx, { calls });
  await inheritWebhooks(env, env.outbox, failed, tx);
  await inheritInbox(env.store.db, failed, tx);
  inheritEventUrls(failed, tx, start.firstTaskId);
  const agent = codeFor(env.agents, failed);
  if (agent) joinContext(tx, agent, true, byOperator);
  return tx;
}

/** Stores the task of `tx` as the successor of `failed`, unless another was stored first. Resolves to the successor. */
export async function storeSuccessor(
  tasks: TaskRepository,
  runner: Runner,
  failed: TaskRecord,
  first: Transaction,
): Promise<TaskRecord> {
  const now = tasks.now();
  const { task } = await runner.submit(first, {
    key: `successor of ${failed.id}`,
    now,
    expiresAt: now + RESUME_RECORD_MS,
  });
  if (!task) throw taskNotFound(failed.id);
  await tasks.apply(failed.id, (tx) => linkSuccessor(tx, task));
  return task;
}
