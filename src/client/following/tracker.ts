import { DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { SendMessageRequest, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";
import type { Channel, Received } from "../channel.ts";
import { Interpreter } from "../lenient/interpreter.ts";
import { backoff, isTransient, mayHaveArrived, mayHaveArrivedError, NOT_REPEATED, Retries } from "../retry.ts";
import { sleep } from "../timing.ts";
import type { PushWaiter } from "./push-waiter.ts";
import { sameStatus } from "./reconcile.ts";
import type { View } from "./view.ts";

type Events = AsyncGenerator<StreamResponse, void>;

export interface Link {
  channel: Channel;
  streams: boolean;
  /** Whether a send that may have arrived can be retried. */
  repeatsSends: boolean;
  /** Whether the agent recognises a retried send. */
  deduplicates?: boolean;
  /** Whether the agent takes corrections. */
  isSteerable?: boolean;
  /** Whether the agent is served by Errand. */
  isErrand?: boolean;
  /** For following by push. */
  pushWaiter?: PushWaiter;
}

/** After this many consecutive subscriptions that broke without a new event, GetTask is tried as well. */
const MAX_DEAD_STREAMS = 2;
/** After a Message, how many polls without a change make it count as the task's final response. */
const ROUNDS_AFTER_MESSAGE = 4;

/** Keeps a view up to date with its task, through network failures. */
export class Tracker {
  readonly #view: View;
  readonly #channel: Channel;
  readonly #repeatsSends: boolean;
  readonly #deduplicates: boolean;
  readonly #isSteerable: boolean;
  readonly #pushWaiter: PushWaiter | undefined;
  readonly #signal: AbortSignal;
  readonly #retries: Retries;
  readonly #interpreter: Interpreter;
  #streams: boolean;
  #lastEventId: string | undefined;
  /** The number of events yielded, to detect a stream or a poll that brought nothing new. */
  #progress = 0;
  /** A pause that has been handled. Some agents still report it for a moment after the answer. */
  #handledPause: TaskStatus | undefined;
  /** A stream was joined without a cursor, so its snapshot and its events may overlap or leave a gap. */
  #unverified = false;
  #deadStreams = 0;
  /**
   * The response to a send ended with a Message. For some agents that is the final response, and the task never ends.
   */
  #endedOnMessage = false;

  constructor(
    view: View,
    { channel, streams, repeatsSends, deduplicates = false, isSteerable = false, isErrand = false, pushWaiter }: Link,
    signal: AbortSignal,
  ) {
    this.#view = view;
    this.#channel = channel;
    this.#streams = streams;
    this.#repeatsSends = repeatsSends;
    this.#deduplicates = deduplicates;
    this.#isSteerable = isSteerable;
    this.#pushWaiter = pushWaiter;
    this.#signal = signal;
    this.#retries = new Retries(channel.settings, signal);
    this.#interpreter = new Interpreter(view, channel, isErrand, signal);
  }

  get isSettling(): boolean {
    return this.#interpreter.isSettling;
  }

  /** The task has ended or waits for its caller, or there was a direct reply. */
  get isEndedOrPaused(): boolean {
    const { status } = this.#view;
    if (!status) return this.#view.message !== undefined;
    return isTerminal(status.state) || (isInterrupted(status.state) && !this.#handledPause);
  }

  /** Marks the current pause as handled, so that following continues past it. */
  markPauseHandled(): void {
    this.#handledPause = this.#view.status;
  }

  /** Sends the message so that the agent acts on it only once, and yields the events of the response. */
  async *send(request: SendMessageRequest): Events {
    const { messageId, taskId } = request.message;
    const answers = this.#handledPause !== undefined && isInterrupted(this.#handledPause.state);
    let mayHaveBeenSent = false;
    for (;;) {
      let acknowledged = false;
      try {
        let last: StreamResponse | undefined;
        const sent = this.#pushWaiter?.attachTo(request) ?? request;
        for await (const received of this.#interpreter.events((signal) => this.#openSend(sent, signal), sent.message)) {
          acknowledged = true;
          last = received.value;
          // A status update in the answer's own response is a new question, even if it equals the previous pause.
          if (last.statusUpdate && !this.#isRepeat(last)) this.#handledPause = undefined;
          yield* this.#receive(received);
          if (this.isEndedOrPaused) return;
        }
        if (last?.message) yield* this.#afterMessage();
        return;
      } catch (error) {
        this.#signal.throwIfAborted();
        // A stream may outlive its token. The next subscription gets new credentials.
        const expired = error instanceof A2AError && error.code === "UNAUTHENTICATED";
        if (acknowledged && (isTransient(error) || expired)) return;
        if (!acknowledged && this.#streams && taskId === undefined && deniesStreaming(error)) {
          this.#streams = false;
          continue;
        }
        if (isTransient(error) && mayHaveArrived(error)) {
          mayHaveBeenSent = true;
          if (!this.#deduplicates) {
            // The task's history shows whether an answer arrived. There is no way to check a first message.
            const task = taskId === undefined ? undefined : yield* this.read();
            const sent = task?.history?.filter(({ role }) => role === "ROLE_USER") ?? [];
            const movedOn = answers && !this.#handledPause;
            if (sent.some((message) => message.messageId === messageId) || (movedOn && sent.length === 0)) return;
            // Once the task has moved on, a retry could answer its next question.
            if (!this.#repeatsSends || movedOn) throw mayHaveArrivedError(error, NOT_REPEATED);
          }
        }
        await this.#retries.after(error, mayHaveBeenSent || taskId !== undefined).catch((last: unknown) => {
          throw mayHaveBeenSent && isTransient(last) && !this.#signal.aborted ? mayHaveArrivedError(last) : last;
        });
      }
    }
  }

  /** Reads the task once, and resolves to it. */
  async *read(): AsyncGenerator<StreamResponse, Task> {
    const task = await this.#fetch();
    yield* this.#takeStored(task);
    return task;
  }

  /** Follows the task until it ends or pauses. */
  async *watch(): Events {
    for (let idleRounds = 0; !this.isEndedOrPaused; ) {
      const before = this.#progress;
      try {
        if (this.#streams && !this.#interpreter.stallError) yield* this.#subscribe();
        // The stream was refused, or closed early. Agents do both once the task has ended.
        if (!this.isEndedOrPaused) {
          const task = await this.#fetchOnce();
          // The agent may have been down until just now. Its stream has the events that a read would skip.
          if (this.#deadStreams === MAX_DEAD_STREAMS && this.#lastEventId !== undefined) continue;
          yield* this.#takeStored(task);
        }
        // Events from before the registration are not pushed, so read the task once more.
        if (!this.isEndedOrPaused && (await this.#pushWaiter?.register(this.#channel, this.#id))) continue;
      } catch (error) {
        if (error instanceof A2AError && !isTransient(error)) throw this.#interpreter.stallError ?? error;
        await this.#retries.after(error, this.#view.status !== undefined);
        continue;
      }
      idleRounds = this.#progress > before ? 0 : idleRounds + 1;
      this.#endedOnMessage &&= idleRounds > 0;
      if (this.#endedOnMessage && idleRounds >= ROUNDS_AFTER_MESSAGE) break;
      if (!this.isEndedOrPaused) await this.#pause(backoff(this.#channel.settings, idleRounds));
    }
    if (this.#unverified) yield* this.#verify();
  }

  #pause(ms: number): Promise<void> {
    return this.#pushWaiter && !this.#endedOnMessage && !this.isSettling
      ? this.#pushWaiter.wait(ms)
      : sleep(ms, this.#signal);
  }

  async *#openSend(request: SendMessageRequest, signal: AbortSignal): AsyncGenerator<Received<StreamResponse>> {
    if (this.#streams) return yield* this.#channel.open("SendStreamingMessage", request, signal);
    // With `returnImmediately` the task id arrives at once, and no connection has to stay open during the work.
    const configuration = { ...request.configuration, returnImmediately: true };
    yield { value: await this.#channel.call("SendMessage", { ...request, configuration }, signal) };
  }

  async *#afterMessage(): Events {
    if (!this.#handledPause) {
      this.#endedOnMessage = true;
      return;
    }
    // The agent has replied to an answer. If the task has not changed, its question is still open.
    yield* this.read();
    this.#handledPause = undefined;
  }

  async *#subscribe(): Events {
    const cursor = this.#lastEventId;
    const before = this.#progress;
    const deadStreams = this.#deadStreams;
    // The count is restored below if this stream breaks too.
    this.#deadStreams = 0;
    let first = true;
    let replaysFrom: number | undefined;
    try {
      const events = this.#interpreter.events((signal) =>
        this.#channel.open("SubscribeToTask", { id: this.#id }, signal, cursor),
      );
      for await (const received of events) {
        const { value, id } = received;
        if (first) {
          this.#unverified = !(value.task && id !== undefined && id === cursor) || this.#unverified;
          // Without a snapshot first, this is plain SSE, where a server may replay events from before the cursor.
          if (!value.task) replaysFrom = Number(cursor);
          first = false;
        }
        if (replaysFrom !== undefined && Number(id) <= replaysFrom) continue;
        yield* this.#receive(received);
        if (this.isEndedOrPaused) return;
      }
    } catch (error) {
      this.#signal.throwIfAborted();
      // A proxy may buffer or break every stream, and still pass ordinary calls.
      if (this.#progress === before) this.#deadStreams = deadStreams + 1;
      if (isTransient(error) && mayHaveArrived(error) && this.#deadStreams >= MAX_DEAD_STREAMS) return;
      if (!(error instanceof A2AError) || isTransient(error)) throw error;
      // GetTask comes next, and gives the error again if it is about the task or the caller.
      if (!first && error.code === "INVALID_AGENT_RESPONSE") throw error;
    }
  }

  /** Checks the view against the stored task. The stored task wins, unless it lags behind the stream. */
  async *#verify(): Events {
    this.#unverified = false;
    // An agent may delete a task as soon as it ends, or go offline. Then the stream's events are all that is known.
    const task = await this.#fetch(false).catch(() => this.#signal.throwIfAborted());
    const { status } = this.#view;
    if (status && task && task.status.state === status.state) yield* this.#takeStored({ ...task, status });
  }

  async #fetch(limitByTime = this.#view.status !== undefined): Promise<Task> {
    for (;;) {
      try {
        return await this.#fetchOnce();
      } catch (error) {
        await this.#retries.after(error, limitByTime);
      }
    }
  }

  async #fetchOnce(): Promise<Task> {
    const task = await this.#channel.call("GetTask", { id: this.#id }, this.#signal).catch((error: unknown) => {
      // The agent is down, which says nothing about its streams.
      this.#deadStreams = 0;
      throw error;
    });
    this.#retries.reset();
    return this.#interpreter.stored(task);
  }

  *#takeStored(task: Task): Generator<StreamResponse> {
    // The view may now be ahead of the cursor, so resuming from the cursor would repeat events.
    this.#lastEventId = undefined;
    yield* this.#take({ task });
  }

  *#receive({ value, id }: Received<StreamResponse>): Generator<StreamResponse> {
    this.#retries.reset();
    // The cursor is valid only while every event has an id that can be sent in a header.
    this.#lastEventId = id !== undefined && /^[!-~]+$/.test(id) ? id : undefined;
    yield* this.#take(value);
  }

  *#take(event: StreamResponse): Generator<StreamResponse> {
    const isRepeat = this.#isRepeat(event);
    const status = statusOf(event);
    if (status && this.#handledPause && !samePause(this.#handledPause, status)) this.#handledPause = undefined;
    for (const update of this.#view.take(event)) {
      if (isRepeat) continue;
      this.#progress++;
      yield update;
    }
  }

  /** A correction makes the agent repeat the task's status. That must not show a question twice. */
  #isRepeat({ statusUpdate }: StreamResponse): boolean {
    const { status } = this.#view;
    if (!this.#isSteerable || !status || !statusUpdate) return false;
    // Every status of a task that has a cost reports it.
    const addsNothing = Object.keys(statusUpdate.metadata ?? {}).every((key) => key === DELEGATION_EXTENSION);
    return addsNothing && sameStatus(status, statusUpdate.status);
  }

  get #id(): string {
    return this.#view.id ?? "";
  }
}

function deniesStreaming(error: unknown): boolean {
  return error instanceof A2AError && (error.code === "UNSUPPORTED_OPERATION" || error.code === "METHOD_NOT_FOUND");
}

/** Compares by the question's message id if it has one, because some agents set a new timestamp on each read. */
function samePause(a: TaskStatus, b: TaskStatus): boolean {
  return sameStatus(a.message?.messageId ? { ...a, timestamp: undefined } : a, b);
}
