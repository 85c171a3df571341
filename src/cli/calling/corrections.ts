import type { Following } from "../../client/following/following.ts";
import { A2AError } from "../../protocol/errors.ts";
import { describeStatus } from "../../protocol/rendering.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { unreadMessageIds } from "../../protocol/steering.ts";
import type { Task } from "../../protocol/types.ts";
import type { Screen } from "./screen.ts";

/** The next prompt waits for a correction to be stored, so that must not take long. */
const TIMEOUT = "30s";

interface Line {
  text: string;
  /** Set once the agent has stored it. */
  messageId?: string;
}

/** Sends a chat's corrections in order, and keeps each until its task has ended. */
export class Corrections {
  readonly #screen: Screen;
  #lines: Line[] = [];
  /** Lines that were typed before the turn had begun to follow a task. */
  #early: Line[] = [];
  #turn: { following: Following; signal: AbortSignal } | undefined;
  #sending: Promise<void> = Promise.resolve();

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** Until `settle`, lines go to this task. */
  begin(following: Following, signal: AbortSignal): void {
    this.#turn = { following, signal };
    for (const line of this.#early.splice(0)) this.#enqueue(line);
  }

  add(text: string): void {
    const line = { text };
    this.#lines.push(line);
    this.#enqueue(line);
  }

  /** Resolves when every queued line has been sent, or has failed. */
  async settle(): Promise<void> {
    await this.#sending;
    this.#turn = undefined;
    this.#early = [];
    this.#screen.settle();
  }

  /** Forgets all lines. Returns those that the agent did not take, or that this task ended without reading. */
  takeUnread(task: Task | undefined): string[] {
    const unread = task ? unreadMessageIds(task.status) : [];
    return this.#lines
      .splice(0)
      .filter(({ messageId }) => messageId === undefined || unread.includes(messageId))
      .map(({ text }) => text);
  }

  #enqueue(line: Line): void {
    const turn = this.#turn;
    if (turn) this.#sending = this.#sending.then(() => this.#send(line, turn.following, turn.signal));
    else this.#early.push(line);
  }

  async #send(line: Line, following: Following, signal: AbortSignal): Promise<void> {
    try {
      line.messageId = (await following.correct(line.text, { timeout: TIMEOUT })).messageId;
      this.#screen.note("Sent as a correction.");
    } catch (error) {
      const isLate = error instanceof A2AError && error.code === "UNSUPPORTED_OPERATION";
      this.#screen.note(
        isLate
          ? "The task no longer takes corrections."
          : `warning: The correction was not confirmed, and is kept until the task ends. ${(error as Error).message}`,
      );
    }
    const status = following.task?.status;
    if (status && !signal.aborted && !isTerminal(status.state) && !isInterrupted(status.state)) {
      this.#screen.status(describeStatus(status));
    }
  }
}
