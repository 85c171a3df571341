/** The response types of the operator API. Scripts rely on them, and the console imports them. Times are ISO 8601. */
import type { Cost } from "../protocol/delegation.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Part, TaskState } from "../protocol/types.ts";
import type { FailureView } from "./step-views.ts";

export interface Person {
  tenant: string;
  subject: string;
  onBehalfOf?: string;
  /** An operator, and not a caller. */
  operator?: true;
  /** The operator's name is from the identity provider. */
  verified?: true;
  /** Whoever had the link that `notify` was given. */
  link?: true;
}

export interface VersionView {
  agent: string;
  /** Empty for tasks that began before versions were stored. */
  version: string;
  /** The tasks that have not ended. */
  openTasks: number;
  /** Some process has this code. */
  served: boolean;
}

export interface ServerView {
  agents: { id: string; name: string }[];
  /** The server's clock, which deadlines are compared with. */
  now: string;
  /** Who is asking. The admin token has no name. */
  operator: { role: Role; name?: string; verified?: true };
}

export type Role = "admin" | "reader";

/** What the console's page can offer. */
export interface SignInWays {
  provider: boolean;
  token: boolean;
}

export interface TaskSummary {
  id: string;
  contextId: string;
  agent: string;
  /** The version of the agent that it is on. */
  version?: string;
  skill: string;
  caller: Person;
  state: TaskState;
  /** The beginning of the status message. */
  statusText?: string;
  createdAt: string;
  endedAt?: string;
  deadline?: string;
  /** Why the task is held for an operator. */
  held?: string;
  /** The task's own cost plus its children's. */
  cost?: Cost;
  messageId: string;
  traceId?: string;
  requestId?: string;
  /** The parent may be on another server. */
  parentTaskId?: string;
  /** The failed task that it resumes, and the task that resumes it. */
  resumedFrom?: string;
  resumedAs?: string;
  /** The task that it runs again from a step, and the latest tasks that run it again. */
  rerunOf?: string;
  reruns?: readonly string[];
}

export interface ListedTask extends TaskSummary {
  /** The beginning of its first message. */
  input?: string;
  /** Why it failed, in one line. */
  cause?: string;
  /** Its parent, and the number of its children, in this store. */
  delegatedBy?: string;
  children?: number;
}

export interface TaskPage {
  /** The newest first. */
  tasks: ListedTask[];
  /** Pass it to get the next page. Absent on the last page. */
  cursor?: string;
}

/** A time range. An instant has `end` equal to `start`. With no `end`, it is still going on. */
interface TimeRange {
  start: string;
  end?: string;
}

export interface AttemptView extends TimeRange {
  /** "cut" means interrupted by a crash, a shutdown or the task's end. */
  outcome: "running" | "done" | "failed" | "cut";
  error?: string;
}

export type Span = TimeRange &
  (
    | { kind: "state"; state: TaskState }
    /** `tasks/:id/steps?key=` has its content. `model` is set for a model call. */
    | {
        kind: "step";
        key: string;
        name: string;
        model?: string;
        attempts: AttemptView[];
        outcome: AttemptView["outcome"];
      }
    | {
        kind: "artifact";
        name: string;
        /** Empty unless the artifact was streamed. */
        attempts: AttemptView[];
        /** "incomplete" is a stream that stopped before its end. */
        outcome: "running" | "done" | "incomplete";
        bytes?: number;
        sha256?: string;
      }
    | {
        kind: "question";
        name: string;
        questionKind: QuestionView["kind"];
        /** The start of the question's text. */
        text: string;
        outcome: "open" | "answered" | "approved" | "rejected" | "timed-out" | "withdrawn";
        /** Who answered, and on whose behalf. */
        by?: string;
      }
    | { kind: "sleep"; name: string }
    /** A wait for an event, or a step's wait for its `concurrency` or `rate`. */
    | { kind: "wait"; name: string; for: "event" | "limit"; ref?: string }
    /** A use of `task.memory`, such as "set plan". `tasks/:id/value?ref=` has the value of each span with a `ref`. */
    | { kind: "memory"; name: string; ref?: string }
    | ({ kind: "delegation" } & Delegation)
    /** The latest delivery attempts for one push config. */
    | { kind: "webhook"; name: string; attempts: AttemptView[] }
    /** A restart, a hold, a cancel or another action of an operator, in words. */
    | { kind: "note"; text: string; ref?: string }
  );

export interface Delegation {
  name: string;
  /** The agent's id if it is `local`. Otherwise its card's name, or until that is known, its host or registry name. */
  agent: string;
  local: boolean;
  childId?: string;
  /** "open", a final state's name such as "completed", "replied", "lost", "unread", or "none" if it made no task. */
  outcome: string;
  cost?: Cost;
}

export interface TaskDetail {
  task: TaskSummary;
  /** Sorted by start. The spans of kind "state" cover the task from start to end with no gaps. */
  timeline: Span[];
  /** The timeline was too long, so its early steps are left out. */
  shortened: boolean;
  questions: QuestionView[];
  webhooks: WebhookView[];
  /** For a task that is held because an operation has changed: both versions. */
  change?: { id: string; operation: string; was: string; now: string };
  /** For a task that is held because the code asks for something else than the journal has next. */
  mismatch?: { was: string; now: string };
  /** The error that has failed or held the task. */
  failure?: FailureView;
  /** The actions that are available now. */
  actions: ("cancel" | "resume" | "release" | "fail" | "accept" | "resend")[];
}

export interface WebhookView {
  id: string;
  /** The origin of the webhook's URL. The rest of the URL may contain a secret. */
  destination: string;
  /** "dead" means that delivery was given up. It can be retried. */
  state: "idle" | "sending" | "dead";
  delivered: number;
  error?: string;
}

/** A task and everything that it delegated. For a remote or deleted task, only the delegation is known. */
export interface TreeNode extends TimeRange {
  /** The parent's view of this task. Absent for the root. */
  delegation?: Delegation;
  /** Present if the task is in this store. */
  task?: TaskSummary;
  /** The cost with and without its children's. */
  cost?: Cost;
  ownCost?: Cost;
  children: TreeNode[];
  /** Children left out of a very large tree. */
  omitted?: number;
}

export interface QuestionView {
  taskId: string;
  agent: string;
  caller: Person;
  id: string;
  /** An operator can only decline an "auth" question. The credential must come from the caller. */
  kind: "ask" | "approve" | "auth";
  name?: string;
  parts: Part[];
  schema?: JsonObject;
  queue?: string;
  scope?: string;
  /** For a child's question: the names of the agents that it passed through. The one that asked is last. */
  from?: string[];
  askedAt: string;
  deadline: string;
}

export interface DeadWebhook {
  taskId: string;
  id: string;
  destination: string;
  /** The number of undelivered notifications. */
  pending: number;
  error: string;
  since: string;
}

export interface Inbox {
  /** Nearest deadline first. A question that was passed up a chain in this store is listed once, under the top task. */
  questions: QuestionView[];
  /** How many tasks have questions, on all pages. */
  waiting: number;
  cursor?: string;
  /** `held`, `deadWebhooks` and `damaged` each have at most one page. These are their numbers on all pages. */
  totals: { held: number; deadWebhooks: number; damaged: number };
  held: (TaskSummary & Pick<TaskDetail, "actions" | "change">)[];
  deadWebhooks: DeadWebhook[];
  /** The tasks that are set aside, with the table in which a row of theirs cannot be read. */
  damaged: { taskId: string; table: string; foundAt: string }[];
}

export interface Erasure {
  tasks: number;
  replies: number;
  /** Tasks that are still canceling a child on another server. Ask again later. */
  remaining: string[];
}
