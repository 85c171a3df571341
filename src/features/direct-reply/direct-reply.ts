/**
 * Decides whether a sender gets a task or a direct Message. For executors and stand-ins this is known only after the
 * task is stored. The task is stored either way, so a retry gets the same response without a second call.
 */

import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { Feature } from "../../engine/feature.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { TaskReader } from "../../engine/repository/task-reader.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { within } from "../../net/timeout.ts";
import { compact } from "../../protocol/json.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Message } from "../../protocol/types.ts";

/** A non-blocking sender gets the task after this long, if the response kind is still undecided. */
const MAX_UNDECIDED_MS = 30_000;

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** Absent once it is known that the sender gets the task. */
    responseKind?: "undecided" | "message";
  }
}

export function mayReplyDirectly({ standIn, executor }: PreparedAgent): boolean {
  return standIn || executor !== undefined;
}

export const directReplies: Feature = {
  beforeCommit(tx) {
    if (isUndecided(tx) && (tx.current.finishedAt !== undefined || hasShownWork(tx))) respondWithTask(tx);
  },
};

export function respondWithTask(tx: Transaction): void {
  if (isUndecided(tx)) tx.task.features.responseKind = undefined;
}

/** Call it just before the task completes. The last status message then goes to the sender in place of the task. */
export function respondWithMessage(tx: Transaction): void {
  if (isUndecided(tx) && !hasShownWork(tx)) tx.task.features.responseKind = "message";
}

/** Waits until the response kind is decided. Resolves to the Message, or to `undefined` if the sender gets the task. */
export async function directReply(
  tasks: TaskReader,
  id: string,
  { blocking, signal }: { blocking: boolean; signal?: () => AbortSignal },
): Promise<Message | undefined> {
  let task: TaskRecord | undefined;
  let waiting = true;
  const isDecided = (current: TaskRecord): boolean => {
    task = current;
    return !waiting || current.features.responseKind !== "undecided" || (!blocking && isDelayed(current));
  };
  const decided = tasks.waitUntil(id, isDecided, signal);
  await (blocking ? decided : within(MAX_UNDECIDED_MS, decided));
  waiting = false;
  const message = task?.features.responseKind === "message" ? task.status.message : undefined;
  return message && compact({ ...message, taskId: undefined });
}

function isUndecided(tx: Transaction): boolean {
  return tx.current.features.responseKind === "undecided";
}

/** A Message cannot carry an artifact, a question or a hold. */
function hasShownWork({ current, state, events }: Transaction): boolean {
  if (current.artifactBytes > 0 || current.held !== undefined || isInterrupted(state)) return true;
  return events.some(({ update }) => update.artifactUpdate);
}

/** The task sleeps, or cannot reach its child. */
function isDelayed({ children, readyAt }: TaskRecord): boolean {
  const child = children.all().findLast(([, { standIn }]) => standIn)?.[1];
  return child?.wanted ? child.failures > 0 : readyAt === undefined;
}
