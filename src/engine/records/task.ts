/** The record of a task. All the shapes in this folder are stored, so a change to one needs a migration. Times are Unix ms. */

import type { Caller } from "../../protocol/caller.ts";
import { isSameCaller } from "../../protocol/caller.ts";
import type { Terms } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Message, TaskState, TaskStatus } from "../../protocol/types.ts";
import type { Actor } from "./audit.ts";
import type { CHILD_INDEX, Child } from "./child.ts";
import type { Rows } from "./rows.ts";
import type { WAIT_INDEX, Wait } from "./wait.ts";

/** An agent and one of its callers. Lists, conversations and idempotency keys are all scoped to an owner. */
export interface Owner {
  agent: string;
  caller: Caller;
}

/** A feature keeps its state under a key of its own, which it declares by extending this interface. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureState {}

/**
 * A task's current state. It stays small, because everything that grows is in the events, the journal or the rows. A
 * transaction works on a shallow copy, so it must replace a nested value and never modify one.
 */
export interface TaskRecord extends Owner {
  id: string;
  contextId: string;
  skill: string;
  /** The version of the code that last did new work for it. Absent for a task of stored format 1. */
  agentVersion?: string;
  /** The id of the message that created the task. */
  messageId: string;
  createdAt: number;
  chain?: Readonly<Chain>;
  /** `from`: the failed task that it resumes. `by`: the operator who asked for that. `as`: the task that resumes it. */
  resume?: Readonly<{ from?: string; by?: Actor; as?: string }>;

  status: Readonly<TaskStatus & { timestamp: string }>;
  /** When it entered its state, absent for the first state, and the milliseconds spent in each earlier state. */
  stateSince?: number;
  stateMs?: Readonly<Partial<Record<TaskState, number>>>;
  /** When the whole task times out. */
  deadline?: number;
  finishedAt?: number;
  /** The start of the error that failed it, if its caller was told only a reference. Only the operator sees it. */
  cause?: string;
  /** Why the task is held for an operator. `remedy` is what the operator can do other than change the code. */
  held?: string;
  remedy?: Remedy;

  /** Incremented each time the record is written. A commit that has only chunks increments only `seq`. */
  version: number;
  /** The number of the last event. */
  seq: number;
  journalLength: number;
  /** How many `progress` calls outside steps have been sent, so that a replay skips them. */
  progressCount: number;

  /** When the task became ready to run. Absent while it is paused, held or finished. */
  readyAt?: number;
  /** When its next timer, reminder, deadline or child is due. */
  wakeAt?: number;
  /** A runner has claimed the task. On a shared store, `runner` is the id of that runner's replica. */
  claimed: boolean;
  runner?: string;
  /** Raised by every claim. A runner may write only while the epoch is that of its claim. */
  epoch: number;
  /** How many runners have died with the claim since the last recorded operation. */
  crashes: number;
  /** While `crashes` is above 0: what is known of them, and of the run since. */
  lastCrash?: Readonly<{
    /** At most this long passed between the claim and the crash. */
    ranMs: number;
    /** How many crashes happened while no other suspect was running. */
    timesAlone: number;
    rerun?: { since: number; alone: boolean };
  }>;

  /** The artifacts that are still streaming, each with the event number of its first chunk. */
  openArtifacts: Readonly<Record<string, number>>;
  /** The artifacts that steps `write` to, by id. `unfinished` has the keys of those steps that have not succeeded. */
  written?: Readonly<Record<string, { name: string; unfinished: readonly string[] }>>;
  partialArtifacts: "keep" | "discard";
  /** Counted against `limits.artifactBytes`. */
  artifactBytes: number;

  /** The scope that is needed to answer the question that is being shown. */
  awaitedScope?: string;
  /** The nearest deadline of its shown questions. Absent if it is held, or if a parent in this store shows them. */
  answerBy?: number;
  /** Other callers who have answered a question, each with only the scope that allowed it. */
  deciders?: readonly Caller[];
  /** A child's question is not shown before this time, so that those of its siblings can be shown with it. */
  gatherUntil?: number;

  /** Stored as separate rows: waits by operation key, and children by delegation id. */
  waits: Rows<Wait, keyof typeof WAIT_INDEX.tags>;
  children: Rows<Child, keyof typeof CHILD_INDEX.tags>;
  features: FeatureState;
}

/** A task's position in a chain of delegations, and the limits set by its parent or its agent. */
interface Chain extends Pick<Terms, "parent" | "traceparent" | "tracestate" | "budget" | "depthLeft" | "requesters"> {
  /** Set if the parent is in this store. Otherwise `parent` is only what the caller claims. */
  delegationId?: string;
  /** The log id of the request that created the task. */
  requestId?: string;
}

/** Why a task is held. `more` is shown to the caller, but is not written to the audit log. */
export interface Hold {
  why: string;
  remedy?: Remedy;
  more?: string;
}

export type Remedy =
  /** The operation `key` was recorded with the content `was`. The code now gives `now`, whose digest is `digest`. */
  | { kind: "accept"; key: string; digest: string; was: string; now: string }
  /** The delegation `key` had a child in a failed task, and that child cannot be resumed. */
  | { kind: "resend"; key: string; delegationId: string };

/** A request that was answered with a direct Message, and that response. */
export interface ReplyRecord extends Owner {
  id: string;
  contextId: string;
  createdAt: number;
  skill: string;
  request: Message;
  response: Message;
}

/** A position in a task's event log. */
export type Position = Pick<TaskRecord, "id" | "seq">;

/** A shallow copy. Every commit makes one, and a spread of this many fields takes ten times as long. */
export function copyRecord(t: TaskRecord): TaskRecord {
  // biome-ignore format: a line for each group of fields
  return {
    id: t.id, agent: t.agent, caller: t.caller, contextId: t.contextId, skill: t.skill, agentVersion: t.agentVersion, messageId: t.messageId, createdAt: t.createdAt, chain: t.chain, resume: t.resume,
    status: t.status, stateSince: t.stateSince, stateMs: t.stateMs, deadline: t.deadline, finishedAt: t.finishedAt, cause: t.cause, held: t.held, remedy: t.remedy,
    version: t.version, seq: t.seq, journalLength: t.journalLength, progressCount: t.progressCount,
    readyAt: t.readyAt, wakeAt: t.wakeAt, claimed: t.claimed, runner: t.runner, epoch: t.epoch, crashes: t.crashes, lastCrash: t.lastCrash,
    openArtifacts: t.openArtifacts, written: t.written, partialArtifacts: t.partialArtifacts, artifactBytes: t.artifactBytes,
    awaitedScope: t.awaitedScope, answerBy: t.answerBy, deciders: t.deciders, gatherUntil: t.gatherUntil,
    waits: t.waits, children: t.children, features: t.features,
  } satisfies Record<keyof TaskRecord, unknown>;
}

export function isNewer(task: Pick<TaskRecord, "version" | "seq">, than: Pick<TaskRecord, "version" | "seq">): boolean {
  return task.version > than.version || (task.version === than.version && task.seq > than.seq);
}

export function isOwnedBy(task: TaskRecord, { agent, caller }: Owner): boolean {
  return task.agent === agent && isSameCaller(task.caller, caller);
}

export function taskNotFound(taskId: string): A2AError {
  return new A2AError("TASK_NOT_FOUND", `The task ${quote(taskId)} was not found.`, { metadata: { taskId } });
}
