/** The vocabulary of an adapter's author: for code that keeps no checkpoints, and words its own events. */
import type { Duration } from "../../protocol/duration.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Message, Task, TaskArtifactUpdateEvent, TaskState } from "../../protocol/types.ts";
import type { RequestContext } from "../task-context.ts";

/** An agent's work as one call for each message of a task, which is a turn. A turn is never replayed. */
export interface Turns {
  /** Returns the status that ends the turn. To throw ends the task, as it does in `run`. */
  play(turn: Turn): TurnEnding | Promise<TurnEnding>;
  /** Hears that a task has ended without its say, in a turn or between two. It may never have seen the task. */
  stop?(taskId: string): void | Promise<void>;
  /** How long a task may be `input-required` or `auth-required` at a time, before it fails. Default 24 h. */
  inputTimeout?: Duration;
  /** Plays a turn again when a crash or a shutdown has cut it short. Default false: the task fails. */
  rerun?: boolean;
}

export interface Turn extends Omit<RequestContext, "conversation" | "download"> {
  readonly taskId: string;
  readonly message: Message;
  /** From the second turn on: the task as it paused, with the new message in its history. */
  readonly task?: Task;
  /** Those that the message names, and that its caller may read. */
  readonly referenceTasks: readonly Task[];
  /** Aborts when the turn is cut short. What it reports, delivers or returns after that is dropped. */
  readonly signal: AbortSignal;

  /** With `auth-required`, the task pauses while the turn goes on. */
  report(status: TurnStatus<"TASK_STATE_WORKING" | "TASK_STATE_AUTH_REQUIRED">): void;
  deliver(chunk: TurnChunk): void;
  /** Writes to the server's log, with the task's ids. */
  warn(message: string, error?: unknown): void;
}

/** The message joins the task's history, and the metadata the task's. */
export interface TurnStatus<State extends TaskState = TaskState> {
  state: State;
  message?: Pick<Message, "parts"> &
    Partial<Pick<Message, "messageId" | "metadata" | "extensions" | "referenceTaskIds">>;
  metadata?: JsonObject;
}

export type TurnChunk = Omit<TaskArtifactUpdateEvent, "taskId" | "contextId">;

/** A terminal state, or a pause. To return the pause that was last reported leaves it standing. */
export interface TurnEnding extends TurnStatus {
  /** With `completed`: a sender who has not been shown the task gets only the message. */
  direct?: boolean;
}
