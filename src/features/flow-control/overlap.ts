/**
 * An agent's `overlap`. A context is a limit of one, which a task holds while it works. A new task queues for it, and
 * one that comes back from a question or a hold takes it at once.
 */

import sql from "sql-template-tag";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { ifDamaged } from "../../engine/storage.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { cancel } from "../../engine/transitions/lifecycle.ts";
import { isInterrupted } from "../../protocol/states.ts";
import { keyOf, ownerKey } from "../../store/keys.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { addTicket, releaseTicket, STAGE, startTicket, type Ticket } from "./slot-rows.ts";

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    overlap?: "queued" | "working" | "paused";
    /** It has yet to cancel the earlier tasks of its context. */
    interrupts?: true;
  }
}

const INTERRUPTED = "A newer message in its context has taken its place.";

function limitOf(task: Pick<TaskRecord, "agent" | "caller" | "contextId">): Ticket["limits"][number] {
  return { key: keyOf(["context", ownerKey(task), task.contextId]), max: 1 };
}

function ticketOf({ current }: Transaction): Ticket {
  return { id: current.id, arrival: current.id, limits: [limitOf(current)] };
}

/** For a new task. With `mustQueue`, its context may have a task that works. An operator's resume interrupts none. */
export function joinContext(
  tx: Transaction,
  { definition }: PreparedAgent,
  mustQueue: boolean,
  byOperator = false,
): void {
  const { overlap = "parallel" } = definition;
  if (overlap === "parallel") return;
  const { features } = tx.task;
  features.overlap = mustQueue ? "queued" : "paused";
  if (!mustQueue) return;
  tx.task.readyAt = undefined;
  if (overlap === "interrupt" && !byOperator) features.interrupts = true;
  addTicket(tx, ticketOf(tx), null);
}

export function notifyQueuedTask(tx: Transaction): boolean {
  const { task } = tx;
  if (task.features.overlap !== "queued") return task.features.overlap === "working";
  task.features.overlap = "working";
  task.readyAt = tx.now;
  startTicket(tx, ticketOf(tx), limitOf(task), STAGE.working);
  return true;
}

/** Has the task hold its context exactly while it works. */
export function followState(tx: Transaction): void {
  const { features, held, finishedAt } = tx.current;
  const { overlap } = features;
  if (!overlap) return;
  const works = finishedAt === undefined && held === undefined && !isInterrupted(tx.state);
  if (works === (overlap !== "paused")) return;
  tx.task.features.overlap = works ? "working" : "paused";
  if (works) addTicket(tx, ticketOf(tx), null, STAGE.working);
  else releaseTicket(tx, ticketOf(tx));
}

/** Cancels only tasks that came earlier, so that two cannot cancel each other. */
export async function interruptEarlier({ store, tasks }: FeatureEnvironment, task: TaskRecord): Promise<void> {
  const earlier = await store.db.all<{ id: string }>(sql`SELECT task_id AS id FROM slots
    WHERE stage IN (${STAGE.waiting}, ${STAGE.granted}, ${STAGE.working}) AND limit_key = ${limitOf(task).key} AND arrival < ${task.id}`);
  const interrupt = (tx: Transaction): void => {
    if (tx.current.features.overlap !== "paused") cancel(tx, task.caller, INTERRUPTED);
  };
  await Promise.all(earlier.map(({ id }) => tasks.apply(id, interrupt).catch(ifDamaged(undefined))));
  await tasks.apply(task.id, (tx) => {
    tx.task.features.interrupts = undefined;
  });
}
