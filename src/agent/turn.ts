/** The API for adapters of code that keeps no checkpoints and emits its own events. */
import type { Duration } from "../protocol/duration.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Message, Task, TaskArtifactUpdateEvent, TaskState } from "../protocol/types.ts";
import type { RequestContext } from "./task-context.ts";

/** An agent's work as one call, a turn, for each message of a task. A turn is never replayed. */
export interface Turns {
  /**
   * Returns the status that ends the turn. Throwing ends the task, as it does in `run`.
   * @example (turn) => ({ state: "TASK_STATE_COMPLETED", message: { parts: turn.message.parts } })
   */
  play(turn: Turn): TurnEnding | Promise<TurnEnding>;
  /**
   * Called when a task is canceled or times out, in a turn or between two. `play` may never have seen the task.
   * @example (taskId) => jobs.get(taskId)?.abort()
   */
  stop?(taskId: string): void | Promise<void>;
  /** How long a task may stay `input-required` or `auth-required` before it fails. Default 24 h. @example "1h" */
  inputTimeout?: Duration;
  /** Runs a turn again after a crash or a shutdown interrupted it. Default false: the task fails. @example true */
  rerun?: boolean;
}

export interface Turn extends Omit<RequestContext, "conversation" | "download" | "open" | "link"> {
  readonly taskId: string;
  readonly message: Message;
  /** From the second turn on: the task as it paused, with the new message in its history. */
  readonly task?: Task;
  /** The tasks that the message refers to, and that its caller may read. */
  readonly referenceTasks: readonly Task[];
  /** Aborts when the turn is interrupted. What the turn reports, delivers or returns after that is dropped. */
  readonly signal: AbortSignal;

  /**
   * Sets the task's status. With `auth-required`, the task pauses while the turn goes on.
   *
   * @example
   * ```ts
   * turn.report({ state: "TASK_STATE_WORKING", message: { parts: [{ text: "Searching" }] } });
   * ```
   */
  report(status: TurnStatus<"TASK_STATE_WORKING" | "TASK_STATE_AUTH_REQUIRED">): void;
  /**
   * Delivers an artifact, or one chunk of it.
   *
   * @example
   * ```ts
   * turn.deliver({ artifact: { artifactId: "answer", parts: [{ text: "42" }] }, lastChunk: true });
   * ```
   */
  deliver(chunk: TurnChunk): void;
  /**
   * Writes to the server's log, with the task's ids.
   *
   * @example
   * ```ts
   * turn.warn("The cache is down", error);
   * ```
   */
  warn(message: string, error?: unknown): void;
}

/** The message is added to the task's history, and the metadata to the task's metadata. */
export interface TurnStatus<State extends TaskState = TaskState> {
  state: State;
  message?: Pick<Message, "parts"> &
    Partial<Pick<Message, "messageId" | "metadata" | "extensions" | "referenceTaskIds">>;
  metadata?: JsonObject;
}

export type TurnChunk = Omit<TaskArtifactUpdateEvent, "taskId" | "contextId">;

/** A terminal state, or a pause. Returning the pause that was last reported does not ask it again. */
export interface TurnEnding extends TurnStatus {
  /** With `completed`: a sender who has not been shown the task gets only the message. */
  direct?: boolean;
}
