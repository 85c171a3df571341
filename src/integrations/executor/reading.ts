import { isDeepStrictEqual } from "node:util";
import type { Turn, TurnEnding, TurnStatus } from "../../index.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import type { Message, StreamResponse, Task } from "../../protocol/types.ts";
import { artifactOf, messageOf, misconduct, nonEmpty, statusOf } from "./events.ts";

/** Gives the events of one call of `execute` the meaning that the SDK's own server gives them. */
export class Reading {
  readonly #turn: Turn;
  /** How the turn ends if `execute` returns now. */
  #standing: TurnStatus | undefined;
  /** The executor has published no status of its own, so a later turn is still at its pause. */
  #idle = true;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  /** Returns the turn's ending, if the event is that. */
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

  /** When `execute` has returned. The SDK would leave a task that has no ending `working` for ever. */
  finish(): TurnEnding {
    if (this.#standing) return this.#standing;
    const fix = "Before execute returns, publish a Message, or a terminal, input-required or auth-required status.";
    throw misconduct(`returned without an answer. ${fix}`);
  }

  #report(status: TurnStatus): void {
    const pauses = status.state === "TASK_STATE_AUTH_REQUIRED";
    this.#standing = pauses ? status : undefined;
    this.#idle = false;
    this.#turn.report({ ...status, state: pauses ? "TASK_STATE_AUTH_REQUIRED" : "TASK_STATE_WORKING" });
  }

  /** To a later turn that has not moved the task, a Message is the next question. */
  #answer(given: Message): TurnEnding {
    const message = messageOf(given) ?? { parts: [{ text: "" }] };
    const before = this.#standing ?? (this.#idle ? this.#turn.task?.status : undefined);
    return { state: before?.state ?? "TASK_STATE_COMPLETED", message, direct: true };
  }

  /**
   * Every turn begins with a Task, which on a later one is most often the task as it was given. So only what is new in
   * it is written, and a state that would end the turn counts only if no other follows.
   */
  #snapshot({ status: given, artifacts = [], metadata }: Task): void {
    const known = this.#turn.task;
    const status = statusOf(given);
    const news = isDeepStrictEqual(metadata, known?.metadata) ? undefined : nonEmpty(metadata);
    if (isTerminal(status.state) || isInterrupted(status.state)) {
      this.#turn.report({ state: "TASK_STATE_WORKING", metadata: news });
      this.#standing = status;
    } else {
      const stale = status.message?.messageId === known?.status.message?.messageId;
      this.#report({ ...status, message: known && stale ? undefined : status.message, metadata: news });
    }
    for (const artifact of artifacts.map(artifactOf)) {
      if (!known?.artifacts?.some((one) => isDeepStrictEqual(one, artifact))) this.#turn.deliver({ artifact });
    }
  }
}
