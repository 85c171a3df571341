import { randomUUID } from "node:crypto";
import type { Following } from "../../client/following/following.ts";
import { A2AError, invalidOptions } from "../../protocol/errors.ts";
import { declines, questionsOf } from "../../protocol/questions.ts";
import { resultOfTask } from "../../protocol/result.ts";
import { isHeld, isInterrupted, isTerminal } from "../../protocol/states.ts";
import type { Task } from "../../protocol/types.ts";
import { EXIT, exitCodeOfState } from "../exit-codes.ts";
import { CORRECTION_PROMPT } from "./chat-input.ts";
import { Corrections } from "./corrections.ts";
import type { ChatFlags } from "./flags.ts";
import { follow } from "./follow.ts";
import { responseOf, showResult } from "./outcome.ts";
import { Printer } from "./printer.ts";
import { renderQuestions } from "./questions.ts";
import type { Attempt, Session } from "./session.ts";

const AT_THE_LINK = 'Give the credential at the link and then type /watch, or decline with "no".';

/** The ids that a chat carries from one message to the next (§3.4). Each action resolves to an exit code. */
export class Conversation {
  /** Whether a line that is typed while the task works is a correction. */
  steers = false;
  readonly corrections: Corrections;
  readonly #session: Session;
  readonly #flags: ChatFlags;
  #contextId: string | undefined;
  /** The latest task, until it has ended. */
  #task: Task | undefined;
  /** The latest task, once it has ended. */
  #ended: Task | undefined;
  /** One printer for each task, so that an answer does not print the earlier artifacts again. */
  #printer: Printer;

  constructor(session: Session, flags: ChatFlags) {
    this.#session = session;
    this.#flags = flags;
    this.corrections = new Corrections(session.screen);
    this.#contextId = flags.contextId;
    this.#printer = new Printer(session.screen);
  }

  /** The task that the next line answers. */
  get waiting(): Task | undefined {
    return this.#task && isInterrupted(this.#task.status.state) ? this.#task : undefined;
  }

  /** The task works, but is not being followed, as after Ctrl-C. */
  get #corrects(): boolean {
    return this.steers && this.#task !== undefined && !this.waiting && !isHeld(this.#task.status);
  }

  get prompt(): string {
    if (this.#corrects) return CORRECTION_PROMPT;
    const questions = this.waiting ? questionsOf(this.waiting.status) : [];
    if (!questions[0]) return "> ";
    if (questions[0].link) return "/watch or no> ";
    return questions.length > 1 ? "answer 1> " : "answer> ";
  }

  /** Answers the open question with this number, or else the first. With none open, it sends a new message or a correction. */
  async say(text: string, attempt: Attempt, number?: number): Promise<number> {
    const { waiting } = this;
    const { signal } = attempt;
    const { skill, poll } = this.#flags;
    const question = waiting && questionsOf(waiting.status)[(number ?? 1) - 1];
    if (number !== undefined && !question) throw invalidOptions(`There is no open question ${number}.`);
    if (this.#corrects) {
      this.corrections.add(text);
      return this.watch(attempt);
    }
    // The line may be the credential itself, so it must not leave this process.
    if (question?.link && !declines({ text })) throw invalidOptions(`That line was not sent. ${AT_THE_LINK}`);
    const client = await this.#session.connect(signal);
    const questionId = question?.id;
    if (!waiting) this.#printer = new Printer(this.#session.screen);
    const messageId = randomUUID();
    const options = waiting
      ? { taskId: waiting.id, metadata: questionId === undefined ? undefined : { questionId } }
      : { skill };
    const following = client.stream(text, { ...options, messageId, contextId: this.#contextId, poll, signal });
    return this.#follow(following, attempt, waiting && messageId);
  }

  async resume(taskId: string, attempt: Attempt): Promise<number> {
    const { signal } = attempt;
    const client = await this.#session.connect(signal);
    return this.#follow(client.follow(taskId, { poll: this.#flags.poll, signal }), attempt);
  }

  async watch(attempt: Attempt): Promise<number> {
    if (!this.#task) throw invalidOptions("There is no open task to watch.");
    return this.resume(this.#task.id, attempt);
  }

  async cancel({ signal }: Attempt): Promise<number> {
    if (!this.#task) throw invalidOptions("There is no open task to cancel.");
    const client = await this.#session.connect(signal);
    const task = await client.cancelTask({ id: this.#task.id }, { signal }).catch((error) => this.#rethrow(error));
    this.#keep(task);
    const { screen, flags } = this.#session;
    if (flags.output !== "text") screen.json({ task });
    const { state } = resultOfTask(task);
    screen.note(state === "canceled" ? "Canceled." : `The agent took the request, but the task is ${state}.`);
    // Whoever cancels does not want the work to start again.
    if (!this.#task) this.#dropCorrections();
    return state === "canceled" ? EXIT.ok : EXIT.error;
  }

  /** After a turn. If its task has ended, resolves to the corrections that it missed, as one message. */
  async missedText(): Promise<string | undefined> {
    await this.corrections.settle();
    return this.#task ? undefined : this.corrections.takeUnread(this.#ended).join("\n") || undefined;
  }

  /** Forgets the task and the context, and shows how to return to an open question. */
  leave(): void {
    const { screen, advice } = this.#session;
    if (this.waiting) screen.note("The task still waits.", ...advice.answer(this.waiting));
    this.#dropCorrections();
    this.#task = undefined;
    this.#contextId = undefined;
  }

  #dropCorrections(): void {
    for (const text of this.corrections.takeUnread(this.#ended)) this.#session.screen.note(`Not read: ${text}`);
  }

  async #follow(following: Following, attempt: Attempt, answerId?: string): Promise<number> {
    const { screen, flags } = this.#session;
    const asked = this.waiting?.status.message?.messageId;
    let finished = false;
    this.corrections.begin(following, attempt.signal);
    try {
      const result = await follow(this.#session, attempt, following, this.#printer, answerId).catch((error) =>
        this.#rethrow(error),
      );
      finished = true;
      this.#contextId = result.contextId || this.#contextId;
      showResult(this.#session, result, this.#printer, responseOf(result));
      screen.endLine();
      return exitCodeOfState(result.state);
    } finally {
      // Also after an error: the task may have ended meanwhile, or have asked something else.
      this.#keep(following.task ?? (following.taskId === undefined ? undefined : this.#task));
      const { waiting } = this;
      const isNew = waiting && (finished || waiting.status.message?.messageId !== asked);
      if (isNew && flags.output === "text") this.#ask(waiting);
    }
  }

  #ask(task: Task): void {
    const { screen } = this.#session;
    const questions = questionsOf(task.status);
    screen.lines(renderQuestions(task) ?? "");
    if (questions.length > 1) screen.note("A line answers the first. For another, type /answer <number> <text>.");
    if (questions[0]?.link) screen.note(AT_THE_LINK);
  }

  /** Forgets a task that is gone or has ended, or the agent would refuse every later line too. */
  #rethrow(error: unknown): never {
    if (error instanceof A2AError && ["TASK_NOT_FOUND", "TASK_NOT_CANCELABLE"].includes(error.code))
      this.#keep(undefined);
    throw error;
  }

  #keep(task: Task | undefined): void {
    this.#task = task && !isTerminal(task.status.state) ? task : undefined;
    this.#ended = this.#task ? undefined : task;
    this.#contextId = task?.contextId || this.#contextId;
  }
}
