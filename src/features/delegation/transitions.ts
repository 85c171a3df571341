/**
 * The transitions of a child's row. The parent's code only opens it and waits, and sync attempts talk to the child. So
 * a poll needs no replay, and the children of a parent that has ended are still canceled.
 */
import type { Child, ChildOutcome } from "../../engine/records/child.ts";
import type { Ending, Transaction } from "../../engine/transaction.ts";
import { closeArtifact, openSince } from "../../engine/transitions/artifacts.ts";
import { showHeldChild, syncNow } from "../../engine/transitions/children.ts";
import { setStatus } from "../../engine/transitions/status.ts";
import { showQuestions, wake } from "../../engine/transitions/waits.ts";
import { stateName } from "../../protocol/states.ts";
import { dropCredential } from "../credentials/secrets.ts";
import { delegationEntry } from "./records.ts";

type Initial = "openedAt" | "deadline" | "patientUntil" | "epoch" | "failures" | "cost" | "questions" | "answers";
type NewChild = Omit<Child, Initial | "revision" | "relayed" | "wanted">;

export function openChild(tx: Transaction, head: NewChild, within: { timeout: number; patience: number }): void {
  const { task, now } = tx;
  const child: Child = {
    ...head,
    openedAt: now,
    deadline: now + within.timeout,
    patientUntil: now + within.patience,
    dueAt: now,
    epoch: 0,
    failures: 0,
    cost: {},
    questions: [],
    answers: [],
    revision: 0,
    relayed: { artifacts: [], progressBytes: 0 },
    wanted: true,
  };
  task.children.set(child.id, child);
  if (child.standIn && task.features.staleArtifacts) {
    setStatus(tx, "TASK_STATE_WORKING", { eventMetadata: { discardedArtifacts: [...task.features.staleArtifacts] } });
    task.features.staleArtifacts = undefined;
  }
  tx.audit(delegationEntry("delegated", child));
}

export function awaitChild({ task, now }: Transaction, key: string, delegationId: string): void {
  const child = task.children.get(delegationId);
  if (child) child.waitKey = key;
  task.waits.set(key, { kind: "child", delegationId, settledAt: child && !needsCode(child) ? undefined : now });
}

function needsCode({ outcome, questions }: Child): boolean {
  return outcome !== undefined || questions.some(({ withCode }) => withCode);
}

/**
 * Wakes the parent's code if the child has an outcome or a question for it. Otherwise shows the open questions to the
 * caller.
 */
export function announce(tx: Transaction, child: Child): void {
  const { task } = tx;
  const wait = needsCode(child) ? task.waits.get(child.waitKey ?? "") : undefined;
  if (wait) {
    wait.settledAt ??= tx.now;
    wake(tx);
  } else if (task.readyAt === undefined && task.finishedAt === undefined && task.held === undefined) {
    showQuestions(tx);
  }
}

/** Shows the caller whether a child is held, because the task cannot end until the child is released. */
export function mirrorHold(tx: Transaction, child: Child, held: boolean): void {
  if (!held && !child.held) return;
  child.held = held || undefined;
  showHeldChild(tx);
}

/** The child may have changed, so the next sync attempt is due at once. */
export function markNotified({ now }: Transaction, child: Child | undefined): void {
  if (child?.dueAt === undefined) return;
  if (child.syncing) child.notified = true;
  else child.dueAt = Math.min(child.dueAt, now);
}

/**
 * Stores the outcome for the parent's code. A child that is still running is canceled, with the outcome's error as the
 * reason.
 */
export function settleChild(tx: Transaction, child: Child, outcome: ChildOutcome): void {
  if (!child.wanted || child.outcome) return;
  child.outcome = outcome;
  if (child.standIn && child.relayed.artifacts.length > 0)
    tx.task.features.staleArtifacts = [...child.relayed.artifacts];
  closeRelayed(tx, child, outcome.error !== undefined);
  stopChild(tx, child, outcome.error?.message ?? "Its parent has taken its last message as the result.");
  announce(tx, child);
}

/** Marks the child as no longer wanted: the code has received its outcome, or will never ask for it. */
export function releaseChild(tx: Transaction, child: Child | undefined, reason: string, by?: string): void {
  if (!child?.wanted) return;
  Object.assign(child, { wanted: false, outcome: undefined });
  closeRelayed(tx, child, true);
  stopChild(tx, child, reason, by);
  deleteIfDone(tx, child);
}

export function releaseChildren(tx: Transaction, { state, code, reason, by }: Ending): void {
  let why = `Its parent task has ended as ${stateName(state)}.`;
  if (code === "TIMEOUT") why = "Its parent task timed out.";
  if (code === "BUDGET_EXCEEDED") why = "Its parent task was over its budget.";
  for (const [, child] of tx.task.children.all()) releaseChild(tx, child, reason ?? why, by);
}

/** Marks the child as needing no further sync attempt. */
export function closeChild(tx: Transaction, child: Child, how: string): void {
  if (child.closed === undefined) tx.observations.push({ kind: "childClosed", child });
  Object.assign(child, {
    closed: how,
    epoch: child.epoch + 1,
    dueAt: undefined,
    syncing: undefined,
    request: undefined,
  });
  deleteIfDone(tx, child);
}

function stopChild(tx: Transaction, child: Child, reason: string, by?: string): void {
  for (const { secret } of child.answers) dropCredential(tx, secret);
  Object.assign(child, { questions: [], answers: [] });
  mirrorHold(tx, child, false);
  if (child.closed !== undefined || child.closing) return;
  child.closing = { since: tx.now, reason, by };
  if ((child.taskId ?? child.sentAt) === undefined) closeChild(tx, child, "none");
  else syncNow(tx, child);
}

/** If the parent has ended, the row is kept, to record how the child ended and what it cost. */
function deleteIfDone({ task }: Transaction, child: Child): void {
  if (!child.wanted && child.closed !== undefined && task.finishedAt === undefined) task.children.delete(child.id);
}

function closeRelayed(tx: Transaction, child: Child, incomplete: boolean): void {
  for (const id of child.relayed.artifacts.splice(0)) {
    if (openSince(tx, id)) closeArtifact(tx, id, incomplete ? { incomplete } : undefined);
  }
}
