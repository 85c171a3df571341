/** The response types for totals, causes and bulk jobs. Like those of `views.ts`, scripts rely on them. */
import type { TaskState } from "../protocol/types.ts";

export interface Totals {
  total: number;
  states: Partial<Record<TaskState, number>>;
}

/** One agent's failures whose causes differ only in ids and numbers. */
export interface FailureGroup {
  /** The value for the filter `cause`. */
  cause: string;
  agent: string;
  /** The cause of the latest one. */
  text: string;
  count: number;
  notResumed: number;
  firstAt: string;
  lastAt: string;
  latestTaskId: string;
}

export interface Failures {
  /** Those with the most tasks that are not yet resumed come first. At most 50. */
  causes: FailureGroup[];
  /** How many causes there are. */
  total: number;
}

export const BULK_ACTIONS = ["resume", "cancel", "release", "fail", "retry-webhook"] as const;
export type BulkAction = (typeof BULK_ACTIONS)[number];

export interface BulkStart {
  /** How many of the tasks, or of their dead webhooks, the action applies to. */
  matched: number;
  /** The job. Absent in a dry run. */
  id?: string;
}

export interface BulkJob {
  id: string;
  action: BulkAction;
  /** The operator's name. */
  by?: string;
  createdAt: string;
  /** A job that was told to stop is "running" until it has finished the tasks that it had begun. */
  state: "running" | "done" | "stopped";
  matched: number;
  done: number;
  /** The task had changed since it was matched, so the action no longer applied. */
  skipped: number;
  failed: number;
  /** How many were left untouched because the job was stopped, and by which operator. */
  stopped: number;
  stoppedBy?: string;
}

export interface BulkJobDetail extends BulkJob {
  /** The first 100 that were skipped or have failed. */
  problems: { taskId: string; outcome: "skipped" | "failed"; reason: string }[];
}

/** What an erasure would delete, children included. */
export interface ErasureCount {
  tasks: number;
  replies: number;
  /** Those of the tasks that would be canceled first. */
  unfinished: number;
  /** How many different users they belong to. */
  users: number;
}
