/** The transitions that create, claim, release and end a task. */

import { type Caller, DEFAULT_SUBJECT } from "../../protocol/caller.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact, type Json } from "../../protocol/json.ts";
import { isTerminal, stateName } from "../../protocol/states.ts";
import type { Artifact, Message, Task, TaskState } from "../../protocol/types.ts";
import { bytesOf } from "../recordable.ts";
import type { Actor } from "../records/audit.ts";
import type { JournalEntry, Resumption, Start } from "../records/journal.ts";
import { RESUMED_KEY, START_KEY } from "../records/journal.ts";
import type { Hold, TaskRecord } from "../records/task.ts";
import { copyRecord } from "../records/task.ts";
import type { Transaction } from "../transaction.ts";
import { NO_CHILDREN, NO_WAITS } from "../transaction.ts";
import { closeArtifact, markOpen } from "./artifacts.ts";
import { actorOf, shortened } from "./audit.ts";
import { shownQuestions } from "./open-questions.ts";
import { withRequesters } from "./requesters.ts";
import type { StatusDetails } from "./status.ts";
import { setStatus, timestampOf } from "./status.ts";
import { endWait, expireWaits, showQuestions } from "./waits.ts";

/** After this many crashes in a row, a task is a suspect. See `Suspects`. */
const SUSPECT_CRASHES = 3;
const FATAL_CRASHES_ALONE = 2;

/** The maximum length of a cancel's reason. */
export const MAX_REASON_LENGTH = 1000;

/** What a task inherits from the failed task that it resumes. */
export interface Inheritance {
  resumption: Resumption;
  /** The failed task's journal, without its first entry. */
  journal: JournalEntry[];
  artifacts: Artifact[];
  /** The ids of those that steps have written, which stay open. */
  written?: string[];
  /** The requesters of the failed task, who count as requesters of this task too. */
  requesters?: string[];
  /** Who resumed the task, if not its caller. */
  by?: Actor;
}

export type NewTask = Pick<
  TaskRecord,
  | "id"
  | "agent"
  | "caller"
  | "contextId"
  | "skill"
  | "createdAt"
  | "deadline"
  | "partialArtifacts"
  | "chain"
  | "agentVersion"
>;

/** The record of a task before its first transaction. */
export function newRecord(head: NewTask, messageId: string): TaskRecord {
  const task = copyRecord(head as TaskRecord);
  task.messageId = messageId;
  task.status = { state: "TASK_STATE_SUBMITTED", timestamp: timestampOf(head.createdAt) };
  task.readyAt = head.createdAt;
  task.version =
    task.seq =
    task.journalLength =
    task.progressCount =
    task.epoch =
    task.crashes =
    task.artifactBytes =
      0;
  task.claimed = false;
  task.openArtifacts = {};
  task.waits = NO_WAITS;
  task.children = NO_CHILDREN;
  task.features = {};
  return task;
}

/** The first transition of every task. Returns the content of its first event. */
export function submit(tx: Transaction, message: Message, start: Start, inherited?: Inheritance): Task {
  const { task } = tx;
  const { id, contextId, status } = task;
  const first: Task = { id, contextId, status, history: [message] };
  tx.observations.push({ kind: "accepted", message });
  tx.emit({ task: first });
  tx.record({ key: START_KEY, value: start as unknown as Json });
  if (!inherited) return first;
  const { resumption, by } = inherited;
  const { from } = resumption;
  first.metadata = { resumedFrom: from };
  task.resume = { from, by };
  tx.audit({ kind: "resumed", by: by ?? actorOf(task.caller), from, as: id });
  inherit(tx, first, inherited);
  tx.record({ key: RESUMED_KEY, value: resumption as unknown as Json });
  return first;
}

/** Gives a new task the work of another. `first` is what `submit` has returned. */
export function inherit(tx: Transaction, first: Task, inherited: Omit<Inheritance, "resumption" | "by">): void {
  const { task } = tx;
  const { journal, artifacts, written = [], requesters } = inherited;
  if (artifacts.length > 0) [first.artifacts, task.artifactBytes] = [artifacts, bytesOf(artifacts)];
  for (const { artifactId, name = "" } of artifacts.filter((one) => written.includes(one.artifactId))) {
    markOpen(tx, artifactId, task.seq);
    task.written = { ...task.written, [artifactId]: { name, unfinished: [] } };
  }
  task.chain = withRequesters(task.chain, requesters);
  for (const entry of journal) tx.record(entry);
}

/** Records in a failed task which task resumes it. */
export function linkSuccessor(tx: Transaction, { id, caller, resume }: TaskRecord): void {
  const { task } = tx;
  if (task.resume?.as !== undefined) return;
  task.resume = { ...task.resume, as: id };
  tx.audit({ kind: "resumed", by: resume?.by ?? actorOf(caller), from: task.id, as: id });
}

/** Handles the task's deadline and the waits that are due. */
export function expire(tx: Transaction): void {
  const { deadline, wakeAt, createdAt, finishedAt } = tx.task;
  if (finishedAt !== undefined || wakeAt === undefined || wakeAt > tx.now) return;
  if (deadline !== undefined && deadline <= tx.now) {
    const text = `The task timed out: it had not ended ${formatDuration(deadline - createdAt)} after it was sent.`;
    stop(tx, "TASK_STATE_FAILED", { parts: [{ text }], messageMetadata: { code: "TIMEOUT" } });
  } else {
    expireWaits(tx);
  }
}

/** Claims a ready task for a runner. A suspect is claimed only for its `round`. */
export function claim(
  tx: Transaction,
  runner: string | undefined,
  round?: { alone: boolean },
): "claimed" | "suspect" | "blamed" | "idle" {
  const { task } = tx;
  expire(tx);
  if (task.readyAt === undefined) return "idle";
  if (task.crashes === 0) task.lastCrash = undefined;
  if (task.claimed) countCrash(tx);
  task.claimed = false;
  task.epoch++;
  if ((task.lastCrash?.timesAlone ?? 0) >= FATAL_CRASHES_ALONE) {
    // Another replica cannot tell a death from a freeze.
    const died = runner === undefined ? "died" : "died or stopped responding";
    const text = `The task failed: its server ${died} ${task.crashes} times in a row while running it.`;
    stop(tx, "TASK_STATE_FAILED", { parts: [{ text }] });
    return "blamed";
  }
  if (task.crashes >= SUSPECT_CRASHES && !round) return "suspect";
  task.lastCrash &&= { ...task.lastCrash, rerun: { since: tx.now, alone: round?.alone === true } };
  task.claimed = true;
  task.runner = runner;
  if (tx.state === "TASK_STATE_SUBMITTED") setStatus(tx, "TASK_STATE_WORKING");
  return "claimed";
}

function countCrash(tx: Transaction): void {
  const { task, now } = tx;
  const { rerun, timesAlone = 0 } = task.lastCrash ?? {};
  task.crashes++;
  task.lastCrash = { ranMs: now - (rerun?.since ?? now), timesAlone: timesAlone + Number(rerun?.alone === true) };
  tx.audit({ kind: "interrupted", by: "crash" });
}

/** For a suspect that has outlived its round. Other suspects may now join it, and after a crash they are tried first. */
export function lowerSuspicion({ task }: Transaction): void {
  if (task.crashes < SUSPECT_CRASHES || !task.lastCrash?.rerun) return;
  task.crashes = SUSPECT_CRASHES - 1;
  task.lastCrash = { ...task.lastCrash, rerun: { ...task.lastCrash.rerun, alone: false } };
}

/** Releases a task that can only wait. It stays ready if a wait is settled. With `only`, just that wait counts. */
export function park(tx: Transaction, only?: string): void {
  const { task } = tx;
  task.claimed = false;
  task.crashes = 0;
  expireWaits(tx);
  if (task.waits.tagged("settled").some(([key]) => only === undefined || key === only)) return;
  task.readyAt = undefined;
  showQuestions(tx);
}

/** Releases a task that still has work to do, for the next runner. */
export function handOn(tx: Transaction): void {
  tx.task.claimed = false;
  tx.audit({ kind: "interrupted", by: "shutdown" });
}

/** Holds the task for an operator. A question that it has shown can still be answered, and its id is in the status. */
export function hold(tx: Transaction, given: Hold): void {
  const { why, remedy, more } = given;
  // The status may no longer have it: a release, or another branch, sets the task to work while its question stays open.
  const questionId = shownQuestions(tx.task)[0]?.id;
  Object.assign(tx.task, { held: why, remedy, claimed: false, crashes: 0, readyAt: undefined });
  tx.audit({ kind: "held", reason: why });
  tx.observations.push({ kind: "held", hold: given });
  const texts = [`The task is held for an operator, because ${why}.`, ...(more === undefined ? [] : [more])];
  const messageMetadata = compact({ held: true, questionId });
  setStatus(tx, "TASK_STATE_WORKING", { parts: texts.map((text) => ({ text })), messageMetadata });
}

/** Call it when code of this version is about to do new work for the task. */
export function moveToVersion(tx: Transaction, to: string): void {
  const from = tx.current.agentVersion;
  if (from === to) return;
  tx.task.agentVersion = to;
  if (from !== undefined) tx.audit({ kind: "version-changed", from, to });
}

/** Lets a held task try again. */
export function release(tx: Transaction, by?: Actor): void {
  if (tx.task.held === undefined) return;
  Object.assign(tx.task, { held: undefined, remedy: undefined, readyAt: tx.now });
  tx.audit({ kind: "released", by });
  setStatus(tx, "TASK_STATE_WORKING");
}

export function failHeld(tx: Transaction, by: Actor, reason: string): void {
  tx.audit({ kind: "failed-by-operator", by, reason });
  const parts = [{ text: `The task was failed by its operator: ${reason}` }];
  stop(tx, "TASK_STATE_FAILED", { parts, messageMetadata: { code: "FAILED_BY_OPERATOR" } });
}

export function cancel(tx: Transaction, by: Caller & Actor, reason: string | undefined, relayedFrom?: string): void {
  const { id: taskId } = tx.task;
  if (isTerminal(tx.state)) {
    const message = `The task cannot be canceled, because it has ended as ${stateName(tx.state)}.`;
    throw new A2AError("TASK_NOT_CANCELABLE", message, { metadata: { taskId } });
  }
  const who = by.subject === DEFAULT_SUBJECT ? "the caller" : by.subject;
  const parts = [
    { text: `Canceled by ${who}${relayedFrom ? ` for ${relayedFrom}` : ""}${reason ? `: ${reason}` : ""}` },
  ];
  tx.audit({ kind: "canceled", by: actorOf(by), relayedFrom, reason });
  const messageMetadata = compact({ canceledBy: by.subject, relayedFrom, reason });
  stop(tx, "TASK_STATE_CANCELED", { parts, messageMetadata }, { reason, by: relayedFrom ?? by.subject });
}

/** Ends the task from outside its code. */
function stop(...[tx, ...ending]: Parameters<typeof finish>): void {
  tx.observations.push({ kind: "stopped" });
  finish(tx, ...ending);
}

/** Ends the task. The features get `cause`, to pass it on to its children. */
export function finish(
  tx: Transaction,
  state: TaskState,
  details: StatusDetails = {},
  cause: { reason?: string; by?: string } = {},
): void {
  const { task } = tx;
  const partial = Object.keys(task.openArtifacts);
  const discard = task.partialArtifacts === "discard" && partial.length > 0;
  if (!discard) for (const id of partial) closeArtifact(tx, id, { incomplete: true });
  Object.assign(task, {
    finishedAt: tx.now,
    claimed: false,
    readyAt: undefined,
    held: undefined,
    remedy: undefined,
  });
  for (const [key] of task.waits.all()) endWait(tx, key);
  if (details.thrown !== undefined) task.cause = shortened(details.thrown);
  task.openArtifacts = {};
  let last = discard
    ? { ...details, eventMetadata: { ...details.eventMetadata, discardedArtifacts: partial } }
    : details;
  for (const hooks of tx.hooks) {
    const added = hooks.onEnd?.(tx, { state, code: details.messageMetadata?.code, ...cause });
    if (!added) continue;
    const messageMetadata = { ...last.messageMetadata, ...added.metadata };
    last = { ...last, parts: [...(last.parts ?? []), { text: added.text }], messageMetadata };
  }
  setStatus(tx, state, last);
}

/** Whether the runner that claimed the task at this epoch may still write. */
export function holdsClaim(task: Pick<TaskRecord, "claimed" | "epoch">, epoch: number): boolean {
  return task.claimed && task.epoch === epoch;
}
