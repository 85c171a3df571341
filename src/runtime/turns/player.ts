/**
 * For Errand's own adapters: code that keeps no checkpoints, and words its own events. It is called once for each
 * message of a task, which is a turn, and is never replayed.
 */

import type { Caller } from "../../protocol/caller.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Message, Task, TaskArtifactUpdateEvent, TaskState } from "../../protocol/types.ts";
import type { RequestDetails, TaskRecord } from "../../store/records.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { AgentDefinition } from "../agent.ts";
import { inScope } from "../scope.ts";

export interface Player {
  /** Resolves when the turn is over. To throw fails the task. */
  play(turn: Turn): Promise<Ending>;
  /** The task has ended without its say, in a turn or between two. */
  stop(taskId: string): Promise<void>;
  /** How many milliseconds a pause may last. */
  inputTimeout: number;
  /** A turn that a crash or a shutdown has cut short is played again, where it would otherwise fail its task. */
  rerun: boolean;
}

/** The message that a turn is for. As the result of the turn before, it is part of the stored format. */
export interface Cue extends RequestDetails {
  message: Message;
  caller: Caller;
}

export interface Turn extends Cue {
  readonly taskId: string;
  readonly contextId: string;
  /** From the second turn on: the task as it paused, with the new message in its history. */
  readonly task?: Task;
  /** Those that the message names, and that its caller may read. */
  readonly referenceTasks: Task[];
  /** Nothing that it says counts any more. */
  readonly over: boolean;

  /** `working`, or `auth-required` for a pause in which it goes on running. The sender then gets a task. */
  report(status: Status): void;
  deliver(chunk: Chunk): void;
  /** Fails the task while the player is still at work, and tells it to stop. */
  fail(error: unknown): void;
  /** To the server's log. */
  warn(message: string, error?: unknown): void;
}

/** The message joins the task's history, and the metadata the task's. */
export interface Status {
  state: TaskState;
  message?: Partial<Message> & Pick<Message, "parts">;
  metadata?: JsonObject;
}

export type Chunk = Omit<TaskArtifactUpdateEvent, "taskId" | "contextId">;

/**
 * A terminal or an interrupted state, which may be the pause that was last reported. With `direct`, a sender who has not
 * been shown the task gets only the message.
 */
export type Ending = Status & { direct?: boolean };

/** Its key in a definition. A symbol survives a spread, and is no option that a user could write. */
export const PLAYER: unique symbol = Symbol("player");

export function playerOf(definition: AgentDefinition & { [PLAYER]?: Player }): Player | undefined {
  return definition[PLAYER];
}

/** Tells the player to stop, and does not wait for it. What goes wrong there is only logged. */
export function dismiss(player: Player, task: TaskRecord, log: Logger): void {
  const report = (error: unknown): void =>
    log.error({ ...idsOf(task), error: describeError(error) }, "The agent threw when it was told to stop");
  const culprit = { strayRejection: report, strayException: report };
  inScope({ culprit }, async () => player.stop(task.id)).catch(report);
}
