import { v4 as randomId } from "uuid";
import type { AgentCard } from "../../protocol/card-types.ts";
import { type Content, readParts, toParts } from "../../protocol/content.ts";
import { A2AError, ErrandError, invalidOptions, TimeoutError } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { type Result, resultOfTask } from "../../protocol/result.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Message, SendMessageRequest, StreamResponse, Task } from "../../protocol/types.ts";
import { isCorrection } from "../corrections.ts";
import { fitMessage } from "../files/fit.ts";
import { asToolResponse } from "../lenient/tool-answers.ts";
import type { CorrectOptions } from "../options.ts";
import { backoff } from "../retry.ts";
import type { FollowSettings, SendSettings } from "../settings.ts";
import { AbortScope, sleep, unlessAborted } from "../timing.ts";
import { PushWaiter } from "./push-waiter.ts";
import { sameStatus } from "./reconcile.ts";
import { type Link, Tracker } from "./tracker.ts";
import { View } from "./view.ts";

type Events = AsyncGenerator<StreamResponse, void>;

/**
 * Follows one task until it ends, or until it waits for an answer that no callback gives. Nothing is sent until you ask
 * for the first event or the result. The first event is the Task, or a direct Message; the others are updates.
 */
export interface Following extends AsyncIterable<StreamResponse> {
  /** Known from the first event on. Pass it to `follow` to continue from any process. */
  readonly taskId: string | undefined;
  /** The task, built from the events so far. */
  readonly task: Task | undefined;
  /**
   * Reads the remaining events, and resolves to the result. A failed task is a result too, and is not thrown.
   *
   * @example
   * ```ts
   * const { state, text } = await client.stream("Write the report").result();
   * ```
   */
  result(): Promise<Result>;
  /**
   * Stops following, as leaving a `for await` does. The task keeps running.
   *
   * @example
   * ```ts
   * following.stop();
   * ```
   */
  stop(): void;
  /**
   * Sends a correction, as `client.correct` does. If the task's id is still on its way, it waits for that.
   *
   * @example
   * ```ts
   * await following.correct("No, Rome");
   * ```
   */
  correct(content: Content, options?: CorrectOptions): Promise<Message>;
  /**
   * Asks the agent to cancel the task, and resolves to its response. Following continues until the task ends.
   *
   * @example
   * ```ts
   * const { state } = await following.cancel("No longer needed");
   * ```
   */
  cancel(reason?: string): Promise<Result>;
}

export interface FollowLink extends Link {
  card: AgentCard;
  closed: AbortSignal;
  correct(id: string, content: Content, options?: CorrectOptions): Promise<Message>;
  cancelTask(id: string, reason: string | undefined): Promise<Task>;
}

/** The error codes with which agents refuse an answer that they are no longer waiting for. */
const REFUSALS = ["UNSUPPORTED_OPERATION", "INVALID_PARAMS", "INVALID_REQUEST"];

const STOPPED = new ErrandError("STOPPED", "Following was stopped before there was a task or a reply.");

export class Follower implements Following {
  readonly #link: FollowLink;
  readonly #settings: SendSettings;
  readonly #view: View;
  readonly #events: Events;
  readonly #stop = new AbortController();
  /** Aborts the callback that is being waited for. */
  #asking: AbortScope | undefined;
  #tracker: Tracker | undefined;
  #canceled = false;
  #failure: { error: unknown } | undefined;
  #first: Promise<unknown> | undefined;

  /** Starts from a message to send, or from a task's id. */
  constructor(link: FollowLink, start: SendMessageRequest | string, settings: SendSettings) {
    this.#link = link;
    this.#settings = settings;
    this.#view = new View(typeof start === "string" ? start : start.message.taskId);
    this.#events = this.#run(typeof start === "string" ? undefined : start);
  }

  get taskId(): string | undefined {
    return this.#view.id;
  }

  get task(): Task | undefined {
    return this.#view.task;
  }

  /** Whether the task seems to have ended, and that is being confirmed. Stopping now could lose its result. */
  get isSettling(): boolean {
    return this.#tracker?.isSettling ?? false;
  }

  [Symbol.asyncIterator](): AsyncIterator<StreamResponse> {
    return {
      next: () => {
        const next = this.#events.next();
        this.#first ??= next;
        return next;
      },
      return: () => {
        this.stop();
        return this.#events.return();
      },
    };
  }

  async result(): Promise<Result> {
    for await (const _ of this);
    if (this.#failure) throw this.#failure.error;
    const { result } = this.#view;
    if (!result) throw STOPPED;
    return result;
  }

  stop(): void {
    this.#stop.abort(STOPPED);
  }

  async correct(content: Content, options?: CorrectOptions): Promise<Message> {
    if (this.taskId === undefined) {
      if (!this.#first) {
        throw invalidOptions("There is no task to correct yet. Ask for an event or the result first.");
      }
      await this.#first;
    }
    if (this.taskId !== undefined) return this.#link.correct(this.taskId, content, options);
    if (!this.#view.message) throw STOPPED;
    throw new A2AError("UNSUPPORTED_OPERATION", "The agent replied at once, and made no task to correct.");
  }

  async cancel(reason?: string): Promise<Result> {
    if (this.taskId === undefined) {
      // If the message has been sent, wait for its task id, or the task would be left running.
      if (!this.#first) this.stop();
      await (this.#first ?? this.result());
    }
    if (this.taskId === undefined) return this.result();
    const task = await this.#link.cancelTask(this.taskId, reason);
    this.#canceled = true;
    this.#asking?.abort(new ErrandError("CANCELED", "The task was canceled."));
    return resultOfTask(task);
  }

  async *#run(request: SendMessageRequest | undefined): Events {
    const { signal, timeout, onTask, poll, push } = this.#settings;
    const abortScope = new AbortScope(signal, this.#stop.signal, this.#link.closed).expireIn(timeout, (after) => {
      const advice = this.taskId === undefined ? "The message may have arrived." : `The task ${this.taskId} goes on.`;
      return new TimeoutError(`There was no result within ${after}. ${advice}`);
    });
    const streams = this.#link.streams && !poll && !push;
    try {
      abortScope.signal.throwIfAborted();
      const pushWaiter = push && new PushWaiter(push, this.#link.card, this.#settings, abortScope.signal);
      const tracker = new Tracker(this.#view, { ...this.#link, streams, pushWaiter }, abortScope.signal);
      this.#tracker = tracker;
      for await (const event of this.#converse(tracker, request, abortScope.signal)) {
        if (event.task) pushWaiter?.expect(event.task.id);
        else if (this.taskId === undefined) pushWaiter?.close();
        if (event.task)
          await unlessAborted(onTask?.({ id: event.task.id, contextId: event.task.contextId }), abortScope.signal);
        yield event;
        abortScope.signal.throwIfAborted();
      }
    } catch (error) {
      if (error === STOPPED) return;
      this.#failure = { error };
      throw error;
    } finally {
      abortScope.abort();
    }
  }

  async *#converse(tracker: Tracker, request: SendMessageRequest | undefined, signal: AbortSignal): Events {
    // Files are uploaded once, before any retry of the send: another link would make it another message.
    const fit = (message: Message): Promise<Message> =>
      fitMessage(this.#link.channel.files, message, signal, this.#settings.onUpload);
    if (request?.message.taskId !== undefined) {
      // Read the task first, to tell the pause that this message answers from the next one. If the history has the
      // message already, this is a retry and nothing is sent.
      const task = yield* tracker.read();
      if (!task.history?.some(({ messageId }) => messageId === request.message.messageId)) {
        const message = this.#markedIfCorrection(task, this.#answerTo(task, request.message));
        if (!isCorrection(message)) tracker.markPauseHandled();
        yield* tracker.send({ ...request, message: await fit(message) });
      }
    } else if (request) {
      yield* tracker.send({ ...request, message: await fit(request.message) });
    }
    for (let unanswered = 0; ; ) {
      yield* tracker.watch();
      const { status } = this.#view;
      if (!status || !isInterrupted(status.state)) return;
      const wantsAuth = status.state === "TASK_STATE_AUTH_REQUIRED";
      const answer = await this.#ask(wantsAuth ? this.#settings.onAuth : this.#settings.onInput, signal);
      const keepsFollowing = this.#canceled || this.#settings.untilEnd || (wantsAuth && this.#settings.onAuth);
      if (!answer && !keepsFollowing) return;
      tracker.markPauseHandled();
      if (!answer) {
        // Back off, because the agent may report the same pause again with a different status.
        if (unanswered++ > 0) await sleep(backoff(this.#link.channel.settings, unanswered - 2), signal);
        continue;
      }
      try {
        yield* tracker.send({
          message: await fit(answer),
          configuration: compact({ acceptedOutputModes: request?.configuration?.acceptedOutputModes }),
        });
      } catch (error) {
        // The question may have timed out, or been answered elsewhere. If the status has changed, keep following.
        const refused = error instanceof A2AError && REFUSALS.includes(error.code);
        if (!refused || sameStatus(status, (yield* tracker.read()).status)) throw error;
      }
    }
  }

  /** An Errand agent passes a plain answer on, and wraps it itself for a child that needs that. */
  #answerTo(task: Task, message: Message): Message {
    const isPlain = this.#link.isErrand || !isInterrupted(task.status.state);
    return addressedTo(task, isPlain ? message : { ...message, parts: asToolResponse(task.status, message.parts) });
  }

  /** A message to a task that has asked nothing is a correction, even if a question comes before it arrives. */
  #markedIfCorrection({ status }: Task, message: Message): Message {
    const answers = isInterrupted(status.state) || message.metadata?.questionId !== undefined;
    if (answers || !this.#link.isSteerable) return message;
    return { ...message, metadata: { ...message.metadata, correction: true } };
  }

  async #ask(callback: FollowSettings["onInput"], signal: AbortSignal): Promise<Message | undefined> {
    const { task } = this;
    if (!callback || !task || this.#canceled) return undefined;
    const asking = new AbortScope(signal);
    this.#asking = asking;
    const { parts = [] } = task.status.message ?? {};
    try {
      const content = await unlessAborted(
        callback({ ...readParts(parts), task, signal: asking.signal }),
        asking.signal,
      );
      if (content == null) return undefined;
      return this.#answerTo(task, {
        messageId: randomId(),
        role: "ROLE_USER",
        parts: toParts(content, "The answer", DEFAULT_LIMITS.jsonDepth),
      });
    } catch (error) {
      if (this.#canceled && !signal.aborted) return undefined;
      throw error;
    } finally {
      asking.release();
    }
  }
}

/** Adds the ids of the task, its context and its question. The message's own context and question ids take priority. */
function addressedTo({ id, contextId, status }: Task, message: Message): Message {
  const questionId = isCorrection(message) ? undefined : status.message?.metadata?.questionId;
  return compact({
    ...message,
    taskId: id,
    contextId: message.contextId ?? (contextId || undefined),
    metadata: questionId === undefined ? message.metadata : { questionId, ...message.metadata },
  });
}
