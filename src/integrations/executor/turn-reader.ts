import { isDeepStrictEqual } from "node:util";
import type { Turn, TurnEnding, TurnStatus } from "../../index.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import type { Message, StreamResponse, Task } from "../../protocol/types.ts";
import { artifactOf, executorError, messageOf, nonEmpty, statusOf } from "./events.ts";

/** Interprets the events of one `execute` call as the SDK's own server does. */
export class TurnReader {
  readonly #turn: Turn;
  /** How the turn ends if `execute` returns now. */
  #pendingEnding: TurnStatus | undefined;
  /** The executor has published no status yet, so a task that was paused still counts as paused. */
  #idle = true;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  /** Handles an event. Returns the turn's ending if the event ends the turn. */
  take({ message, task, statusUpdate, artifactUpdate }: StreamResponse): TurnEnding | undefined {
    if (message) return this.#answer(message);
    if (task) this.#snapshot(task);
    if (statusUpdate) {
      const status = statusOf(statusUpdate.status, statusUpdate.metadata);
      if (isTerminal(status.state) || status.state === "TASK_STATE_INPUT_REQUIRED") return status;
      this.#report(status);
    }
    if (artifactUpdate) {
      const { artifact, append, lastChunk, metadata } = artifactUpdate;
      this.#turn.deliver({ artifact: artifactOf(artifact), append, lastChunk, metadata: nonEmpty(metadata) });
    }
    return undefined;
  }

  /**
   * Called when `execute` returns. Throws if there is no ending, where the SDK would leave the task `working` forever.
   */
  finish(): TurnEnding {
    if (this.#pendingEnding) return this.#pendingEnding;
    const fix = "Before execute returns, publish a Message, or a terminal, input-required or auth-required status.";
    throw executorError(`returned without an answer. ${fix}`);
  }

  #report(status: TurnStatus): void {
    const pauses = status.state === "TASK_STATE_AUTH_REQUIRED";
    this.#pendingEnding = pauses ? status : undefined;
    this.#idle = false;
    this.#turn.report({ ...status, state: pauses ? "TASK_STATE_AUTH_REQUIRED" : "TASK_STATE_WORKING" });
  }

  /** Handles a Message. If the task was paused and its status has not changed, the Message is the next question. */
  #answer(given: Message): TurnEnding {
    const message = messageOf(given) ?? { parts: [{ text: "" }] };
    const before = this.#pendingEnding ?? (this.#idle ? this.#turn.task?.status : undefined);
    return { state: before?.state ?? "TASK_STATE_COMPLETED", message, direct: true };
  }

  /**
   * Handles a Task event. Every turn starts with one, which on later turns is usually the unchanged task. So only the
   * changes are written, and a state that would end the turn applies only if no other follows.
   */
  #snapshot({ status: given, artifacts = [], metadata }: Task): void {
    const known = this.#turn.task;
    const status = statusOf(given);
    const changedMetadata = isDeepStrictEqual(metadata, known?.metadata) ? undefined : nonEmpty(metadata);
    if (isTerminal(status.state) || isInterrupted(status.state)) {
      this.#turn.report({ state: "TASK_STATE_WORKING", metadata: changedMetadata });
      this.#pendingEnding = status;
    } else {
      const stale = status.message?.messageId === known?.status.message?.messageId;
      this.#report({ ...status, message: known && stale ? undefined : status.message, metadata: changedMetadata });
    }
    for (const artifact of artifacts.map(artifactOf)) {
      if (!known?.artifacts?.some((one) => isDeepStrictEqual(one, artifact))) this.#turn.deliver({ artifact });
    }
  }
}
