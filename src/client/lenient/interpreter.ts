/** Reads one task's events and snapshots for what the agent means, so that no answer or reason is lost. */
import { readParts } from "../../protocol/content.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { statusOf, taskIdOf } from "../../protocol/stream-order.ts";
import { hasContent } from "../../protocol/thoughts.ts";
import type { Message, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";
import { excerpt } from "../agent-words.ts";
import type { Channel, Received } from "../channel.ts";
import type { View } from "../following/view.ts";
import { isTransient } from "../retry.ts";
import { AbortScope } from "../timing.ts";
import { invalidResponse } from "../transports/transport.ts";
import { HISTORY_LENGTH, isWordless, lastSaid, withLastWords } from "./last-words.ts";
import { inOrder } from "./order.ts";

type Event = Received<StreamResponse>;

/** How many reads without a change show that a task with a `stallError` will not move again. */
const MAX_SAME_READS = 4;
const MAX_PROGRESS_MESSAGES = 100_000;

export class Interpreter {
  readonly #view: View;
  readonly #channel: Channel;
  readonly #signal: AbortSignal;
  /** Errand's streams keep the order of the specification, and its progress messages are never an answer. */
  readonly #isErrand: boolean;
  #progress: Message[] = [];
  #progressBytes = 0;
  /** The error that ended a stream. Some agents give the reason for a failure nowhere else. */
  #streamError: A2AError | undefined;
  /** The questions that the task has asked. Some agents put one in the history only after its answer. */
  readonly #asked = new Set<string>();
  /** This call sent the task's first message, so it knows every question. */
  #hasSeenStart = false;
  /** The latest progress came in a stream, with no gap since. */
  #hasLastProgress = false;
  /** The last event is held back, until it is certain that nothing follows it. */
  #isHolding = false;
  #lastRead = { digest: "", repeats: 0 };

  constructor(view: View, channel: Channel, isErrand: boolean, signal: AbortSignal) {
    this.#view = view;
    this.#channel = channel;
    this.#isErrand = isErrand;
    this.#signal = signal;
  }

  /** Whether the task seems to have ended, and that is being confirmed. */
  get isSettling(): boolean {
    return this.#isHolding || this.stallError !== undefined;
  }

  /** The error to throw if the task does not move again: it has no state, or its stream ended with an error. */
  get stallError(): A2AError | undefined {
    const { status, id } = this.#view;
    if (!status || isTerminal(status.state) || isInterrupted(status.state)) return undefined;
    if (this.#streamError) {
      const { code, message, metadata, violations } = this.#streamError;
      return new A2AError(code, message, { violations, metadata: { ...metadata, stalledTask: id ?? "" } });
    }
    if (status.state !== "TASK_STATE_UNSPECIFIED") return undefined;
    const { text } = readParts((status.message ?? lastSaid(this.#progress))?.parts ?? []);
    const words = text || this.#view.result?.text;
    const problem = "The agent gave its task no state, and the task does not move.";
    return invalidResponse(words ? `${problem} It said: ${excerpt(words)}` : problem);
  }

  /** The events of a send or a subscription. The last one has the task's result, question or reason. */
  async *events(open: (signal: AbortSignal) => AsyncGenerator<Event>, sent?: Message): AsyncGenerator<Event> {
    if (sent) this.#clearProgress();
    if (sent && !sent.taskId) this.#hasSeenStart = true;
    const scope = new AbortScope(this.#signal);
    const view = this.#view;
    const context = {
      sentId: sent?.messageId,
      maxBytes: this.#channel.settings.maxResponseBytes,
      hasTask: () => view.status !== undefined,
      hasAnswer: () => view.task?.artifacts !== undefined,
      onHold: (isHolding: boolean) => {
        this.#isHolding = isHolding;
      },
      onLateError: (error: unknown) => void this.#keepAgentError(error),
    };
    let begun = false;
    try {
      for await (const event of this.#isErrand ? open(scope.signal) : inOrder(open(scope.signal), context)) {
        // Some agents take each answer as the start of a new task.
        const { task } = event.value;
        if (sent?.taskId && !begun && task && task.id !== view.id && task.status.state !== "TASK_STATE_FAILED")
          view.reset();
        this.#hasLastProgress = begun || !task;
        begun = true;
        this.#signal.throwIfAborted();
        const status = statusOf(event.value);
        if (status && (isTerminal(status.state) || isInterrupted(status.state)))
          yield* this.#finalEvents(event, status);
        else yield this.#noteProgress(event, status);
      }
    } catch (error) {
      this.#hasLastProgress = false;
      if (!view.status || !(begun || sent) || !this.#keepAgentError(error)) throw error;
      if (begun) return;
      // An agent may fail the task over an answer, and say why only in this error.
      const task = await this.#readAgain(view.id ?? "").catch(() => undefined);
      if (task?.status.state === "TASK_STATE_FAILED") return yield { value: { task: this.#withText(task) } };
      this.#streamError = undefined;
      throw error;
    } finally {
      this.#isHolding = false;
      scope.abort();
    }
  }

  /** A task from GetTask, with its result, question or reason. Throws the `stallError` if it has stopped moving. */
  async stored(task: Task): Promise<Task> {
    const { stallError } = this;
    if (stallError) {
      const digest = JSON.stringify([task.status.state, task.status.message?.parts, task.artifacts]);
      const last = this.#lastRead;
      this.#lastRead = { digest, repeats: digest === last.digest ? last.repeats + 1 : 1 };
      if (this.#lastRead.repeats >= MAX_SAME_READS) throw stallError;
      if (last.digest && digest !== last.digest && task.status.state === "TASK_STATE_WORKING")
        this.#streamError = undefined;
    }
    this.#noteProgress({ value: { task } }, task.status);
    if (!isTerminal(task.status.state)) this.#hasLastProgress = false;
    if (!this.#lacksText(task)) return task;
    return this.#withText((!task.history?.length && (await this.#readAgain(task.id, task))) || task);
  }

  async *#finalEvents(event: Event, status: TaskStatus): AsyncGenerator<Event> {
    this.#noteQuestion(status);
    const { task, statusUpdate } = event.value;
    const id = this.#ownId(event.value, status);
    const { contextId } = task ?? statusUpdate ?? this.#view;
    let seen: Task = { ...task, id, contextId, status };
    if (this.#lacksText(seen)) {
      this.#isHolding = true;
      const stored = await this.#readAgain(id);
      const isCurrent = stored?.status.state === status.state;
      const message = isCurrent && hasContent(stored.status.message) ? stored.status.message : status.message;
      const found = status.state === "TASK_STATE_COMPLETED" && stored?.artifacts?.length ? stored.artifacts : undefined;
      const history = stored?.history?.length ? stored.history : task?.history;
      const artifacts = found ?? task?.artifacts;
      const words = this.#withText({ ...seen, artifacts, history, status: { ...status, message } }).status.message;
      seen = { ...seen, ...(found && { artifacts: found }), status: words ? { ...status, message: words } : status };
      for (const artifact of task ? [] : (found ?? []))
        yield { value: { artifactUpdate: { taskId: id, contextId, artifact, append: false, lastChunk: true } } };
      if (this.#streamError && status.state === "TASK_STATE_COMPLETED" && isWordless(seen)) throw this.#streamError;
    }
    const value = statusUpdate
      ? { statusUpdate: { ...statusUpdate, taskId: id, status: seen.status } }
      : { task: seen };
    yield { ...event, value };
  }

  /** The JavaScript SDK of 0.3 reports an executor's exception as a failed task with a new id. */
  #ownId(event: StreamResponse, { state }: TaskStatus): string {
    const { id, contextId } = this.#view;
    const isOurs = state === "TASK_STATE_FAILED" && (event.task ?? event.statusUpdate)?.contextId === contextId;
    return (isOurs ? id : undefined) ?? taskIdOf(event) ?? "";
  }

  #lacksText(task: Task): boolean {
    const view = this.#view;
    if (!isWordless(task) || (view.id !== undefined && view.id !== task.id)) return false;
    if (task.status.state !== "TASK_STATE_COMPLETED") return !this.#isErrand;
    return !hasContent(view.message) && isWordless({ ...task, artifacts: view.task?.artifacts });
  }

  #withText(task: Task): Task {
    const { status } = task;
    if (this.#streamError && status.state === "TASK_STATE_FAILED" && isWordless(task)) {
      const parts = [{ text: this.#streamError.message }];
      return { ...task, status: { ...status, message: { messageId: `${task.id}-error`, role: "ROLE_AGENT", parts } } };
    }
    const knowsQuestions = this.#hasSeenStart || this.#asked.size > 0;
    const filled = withLastWords(task, {
      progress: this.#progress,
      hasLastProgress: this.#hasLastProgress,
      wasAsked: knowsQuestions ? (message) => this.#asked.has(digestOf(message)) : undefined,
    });
    this.#noteQuestion(filled.status);
    return filled;
  }

  /** An agent need not keep a task that has ended. But an outage must not pass for an empty answer, so that throws. */
  async #readAgain(id: string, known?: Task): Promise<Task | undefined> {
    try {
      const task = await this.#channel.call("GetTask", { id, historyLength: HISTORY_LENGTH }, this.#signal);
      return task.id === id && (!known || task.status.state === known.status.state) ? task : undefined;
    } catch (error) {
      this.#signal.throwIfAborted();
      const isTooLarge = error instanceof A2AError && error.metadata.maxResponseBytes !== undefined;
      if (isTooLarge || (isTransient(error) && this.#view.status && !this.#isErrand && !known)) throw error;
      return undefined;
    }
  }

  #noteProgress(event: Event, status: TaskStatus | undefined): Event {
    const message = status?.message;
    if (status) this.#noteQuestion(status);
    if (status && isInterrupted(status.state)) this.#clearProgress();
    if (!message || !status || isTerminal(status.state) || isInterrupted(status.state)) return event;
    const isRepeat = event.value.task && message.messageId === this.#progress.at(-1)?.messageId;
    if (this.#isErrand || isRepeat || message.role === "ROLE_USER" || status.state === "TASK_STATE_SUBMITTED")
      return event;
    this.#progressBytes += JSON.stringify(message).length;
    if (this.#progressBytes > this.#channel.settings.maxResponseBytes || this.#progress.length > MAX_PROGRESS_MESSAGES)
      this.#clearProgress();
    this.#progress.push(message);
    return event;
  }

  #noteQuestion({ state, message }: TaskStatus): void {
    if (message && isInterrupted(state)) this.#asked.add(digestOf(message));
  }

  #clearProgress(): void {
    this.#progress = [];
    this.#progressBytes = 0;
  }

  /** Keeps an error that the agent's own code raised, and says whether it was one. */
  #keepAgentError(error: unknown): boolean {
    if (this.#isErrand || !(error instanceof A2AError) || error.code !== "INTERNAL_ERROR") return false;
    this.#streamError = error;
    this.#lastRead = { digest: "", repeats: 0 };
    return true;
  }
}

/** It leaves out the id, because some agents give all their messages the same one, and some give none. */
function digestOf({ parts }: Message): string {
  const { text, data } = readParts(parts);
  return JSON.stringify([text, data]);
}
