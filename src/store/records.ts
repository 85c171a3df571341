/** What a store keeps. These shapes are the stored format: a change to one needs a migration. Times are Unix ms. */
import type { Json, JsonObject } from "../protocol/json.ts";
import type { Message, Part, StreamResponse, TaskStatus } from "../protocol/types.ts";

/** Who sent a request. A task belongs to the `tenant` and `subject` that began it. */
export interface Caller {
  tenant: string;
  subject: string;
  scopes: string[];
}

export const DEFAULT_TENANT = "default";
/** The one caller of a server that has a single token. */
export const DEFAULT_SUBJECT = "default";
export const ANONYMOUS: Readonly<Caller> = { tenant: DEFAULT_TENANT, subject: "anonymous", scopes: [] };

/** One caller's view of one agent: the scope of every list, conversation and retry. */
export interface Owner {
  agent: string;
  caller: Caller;
}

/** A task's present state: small, and rewritten by every change. What grows is in its log and its journal. */
export interface TaskRecord extends Owner {
  id: string;
  contextId: string;
  skill: string;
  createdAt: number;
  status: TaskStatus & { timestamp: string };
  /** Counts changes. */
  version: number;
  /** The number of the last event in the log. */
  seq: number;
  journalLength: number;
  /** Raised by every claim; a runner's write counts only while it is the one that the runner was given. */
  epoch: number;
  /** A runner took the task and has not given it back. */
  claimed: boolean;
  /** Claims that ended without a word since the last recorded operation. */
  crashes: number;
  /** Since when the task has had work to do. Absent while it is paused, held or finished. */
  readyAt?: number;
  /** When the next timer, reminder or deadline is due. */
  wakeAt?: number;
  /** When the whole task times out. */
  deadline?: number;
  finishedAt?: number;
  /** Why the task waits for an operator. */
  held?: string;
  /** Open timers and questions, by the key of their operation. */
  waits: Record<string, Wait>;
  /** Ids of artifacts whose stream has begun and not ended. */
  openArtifacts: string[];
  partialArtifacts: "keep" | "discard";
  /** Bytes of the artifacts that are in the journal. */
  artifactBytes: number;
  /** How many `progress` calls outside steps have been sent, so that a replay skips them. */
  progressCount: number;
}

export type Wait = Timer | Question;

export interface Timer {
  kind: "timer";
  until: number;
  /** For a step between its attempts, how many it has made. */
  attempts?: number;
  /** Set when the time has come. */
  settledAt?: number;
}

export interface Escalation {
  /** Milliseconds after the question was first shown. */
  after: number;
  parts?: Part[];
  queue?: string;
}

export interface Question {
  kind: "ask" | "approve";
  id: string;
  name: string;
  parts: Part[];
  schema?: JsonObject;
  queue?: string;
  timeout: number;
  /** Those still to come, the earliest first. */
  escalations: Escalation[];
  /** When it was first put to the caller, which starts its clock. */
  shownAt?: number;
  /** What goes before the question when it is put again: a reminder, or what was wrong with the last answer. */
  preface?: Part[];
  /** Counts the times that its wording changed. */
  revision: number;
  /** Set when it was answered, timed out or was withdrawn. Only the first has an `answer`. */
  settledAt?: number;
  answer?: { message: Message; by: Caller };
}

/** One entry of a task's log. */
export interface LogEvent {
  seq: number;
  update: StreamResponse;
  /** The caller's message that caused this event. It joins the history, but a task's stream never carries one (§3.1.2). */
  answer?: Message;
}

export interface RecordedError {
  name: string;
  message: string;
  code?: string | number;
  /** It is one of Errand's own errors, whose text a caller may read. */
  own?: true;
  /** The fields that its class adds, for one of those. */
  details?: JsonObject;
}

/** The result of one operation. A journal lists them in the order in which they were reached. */
export interface JournalEntry {
  /** The operation's kind, name and occurrence. */
  key: string;
  at: number;
  value?: Json;
  error?: RecordedError;
  /** The key of the last error that the code had been given when it began this operation, and so had handled. */
  afterError?: string;
  /** It comes from the failed task that this one resumes, and has no place in this task's order. */
  inherited?: true;
}

/** An exchange that needed no task. */
export interface ReplyRecord extends Owner {
  id: string;
  contextId: string;
  createdAt: number;
  request: Message;
  response: Message;
}
