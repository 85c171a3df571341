import { A2AError } from "../../protocol/errors.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { SendMessageRequest, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";
import type { Channel, Received } from "../channel.ts";
import { backoff, inDoubt, isTransient, mayHaveArrived, NOT_REPEATED, Retries } from "../retry.ts";
import { sleep } from "../timing.ts";
import type { Doorbell } from "./doorbell.ts";
import { sameStatus } from "./reconcile.ts";
import type { View } from "./view.ts";

type Events = AsyncGenerator<StreamResponse, void>;

export interface Link {
  channel: Channel;
  streams: boolean;
  /** A send that may have arrived can be made again. */
  repeatsSends: boolean;
  /** The agent itself recognises a repeat. */
  deduplicates?: boolean;
  /** For following by push. */
  doorbell?: Doorbell;
}

/** After this many subscriptions in a row that broke and brought nothing new, GetTask is tried as well. */
const MOST_DEAD_STREAMS = 2;
/** How many rounds, of growing length, a task gets to show that a Message was not its last word. */
const ROUNDS_AFTER_MESSAGE = 4;

/** Keeps a view up with its task, whatever the network does. */
export class Tracker {
  readonly #view: View;
  readonly #channel: Channel;
  readonly #repeatsSends: boolean;
  readonly #deduplicates: boolean;
  readonly #doorbell: Doorbell | undefined;
  readonly #signal: AbortSignal;
  readonly #retries: Retries;
  #streams: boolean;
  #lastEventId: string | undefined;
  /** Counts what has been yielded, to tell a stream or a poll that brought nothing. */
  #progress = 0;
  /** A pause that has been dealt with. Some agents still show it for a moment after the answer. */
  #passed: TaskStatus | undefined;
  /** A stream was joined with no cursor, so its snapshot and its events may overlap or leave a gap. */
  #unverified = false;
  #deadStreams = 0;
  /** The response to a send ended with a Message. Some agents mean that as their last word, and never end the task. */
  #endedOnMessage = false;

  constructor(
    view: View,
    { channel, streams, repeatsSends, deduplicates = false, doorbell }: Link,
    signal: AbortSignal,
  ) {
    this.#view = view;
    this.#channel = channel;
    this.#streams = streams;
    this.#repeatsSends = repeatsSends;
    this.#deduplicates = deduplicates;
    this.#doorbell = doorbell;
    this.#signal = signal;
    this.#retries = new Retries(channel.settings, signal);
  }

  /** The task has ended or waits for its caller, or there was a direct reply. */
  get atRest(): boolean {
    const { status, message } = this.#view;
    if (!status) return message !== undefined;
    return isTerminal(status.state) || (isInterrupted(status.state) && !this.#passed);
  }

  /** Makes the present pause one to follow past. */
  pass(): void {
    this.#passed = this.#view.status;
  }

  /** Sends the message once, as far as the agent is concerned, and reads on for as long as that response lasts. */
  async *send(request: SendMessageRequest): Events {
    const { messageId, taskId } = request.message;
    const answers = this.#passed !== undefined && isInterrupted(this.#passed.state);
    let doubtful = false;
    for (;;) {
      let acknowledged = false;
      try {
        let last: StreamResponse | undefined;
        for await (const received of this.#openSend(this.#doorbell?.attachTo(request) ?? request)) {
          acknowledged = true;
          last = received.value;
          // In the answer's own response, an update that reads like the pause before it asks again.
          if (last.statusUpdate) this.#passed = undefined;
          yield* this.#receive(received);
          if (this.atRest) return;
        }
        if (last?.message) yield* this.#afterMessage();
        return;
      } catch (error) {
        this.#signal.throwIfAborted();
        // A stream may outlive its token, and the subscription that follows asks for the credentials anew.
        const expired = error instanceof A2AError && error.code === "UNAUTHENTICATED";
        if (acknowledged && (isTransient(error) || expired)) return;
        if (!acknowledged && this.#streams && taskId === undefined && deniesStreaming(error)) {
          this.#streams = false;
          continue;
        }
        if (isTransient(error) && mayHaveArrived(error)) {
          doubtful = true;
          if (!this.#deduplicates) {
            // An answer leaves a trace that can be looked for. A first message leaves none that we could find.
            const task = taskId === undefined ? undefined : yield* this.read();
            const sent = task?.history?.filter(({ role }) => role === "ROLE_USER") ?? [];
            const movedOn = answers && !this.#passed;
            if (sent.some((message) => message.messageId === messageId) || (movedOn && sent.length === 0)) return;
            // Once the task has moved on, a repeat could answer its next question.
            if (!this.#repeatsSends || movedOn) throw inDoubt(error, NOT_REPEATED);
          }
        }
        await this.#retries.after(error, doubtful || taskId !== undefined).catch((last: unknown) => {
          throw doubtful && isTransient(last) && !this.#signal.aborted ? inDoubt(last) : last;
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

  /** Follows until the task is at rest. */
  async *watch(): Events {
    for (let quiet = 0; !this.atRest; ) {
      const before = this.#progress;
      try {
        if (this.#streams) yield* this.#subscribe();
        // The stream was refused, or closed early. Either is what an agent does once the task has ended.
        if (!this.atRest) yield* this.#takeStored(await this.#fetchOnce());
        // Nothing is pushed of what happened before that, so the task is read once more.
        if (!this.atRest && (await this.#doorbell?.register(this.#channel, this.#id))) continue;
      } catch (error) {
        await this.#retries.after(error, this.#view.status !== undefined);
        continue;
      }
      quiet = this.#progress > before ? 0 : quiet + 1;
      this.#endedOnMessage &&= quiet > 0;
      if (this.#endedOnMessage && quiet >= ROUNDS_AFTER_MESSAGE) break;
      if (!this.atRest) await this.#pause(backoff(this.#channel.settings, quiet));
    }
    if (this.#unverified) yield* this.#verify();
  }

  #pause(ms: number): Promise<void> {
    return this.#doorbell && !this.#endedOnMessage ? this.#doorbell.wait(ms) : sleep(ms, this.#signal);
  }

  async *#openSend(request: SendMessageRequest): AsyncGenerator<Received<StreamResponse>> {
    if (this.#streams) return yield* this.#channel.open("SendStreamingMessage", request, this.#signal);
    // The id comes at once this way, and no connection has to last as long as the work.
    const configuration = { ...request.configuration, returnImmediately: true };
    yield { value: await this.#channel.call("SendMessage", { ...request, configuration }, this.#signal) };
  }

  async *#afterMessage(): Events {
    if (!this.#passed) {
      this.#endedOnMessage = true;
      return;
    }
    // The agent has replied to an answer. If the task has not moved since, its question stands.
    yield* this.read();
    this.#passed = undefined;
  }

  async *#subscribe(): Events {
    const cursor = this.#lastEventId;
    const before = this.#progress;
    let first = true;
    let replaysFrom: number | undefined;
    try {
      for await (const received of this.#channel.open("SubscribeToTask", { id: this.#id }, this.#signal, cursor)) {
        const { value, id } = received;
        if (first) {
          this.#unverified = !(value.task && id !== undefined && id === cursor) || this.#unverified;
          // With no snapshot first it is plain SSE, where a server may start further back than it was asked to.
          if (!value.task) replaysFrom = Number(cursor);
          first = false;
        }
        if (replaysFrom !== undefined && Number(id) <= replaysFrom) continue;
        yield* this.#receive(received);
        if (this.atRest) return;
      }
    } catch (error) {
      this.#signal.throwIfAborted();
      // A proxy may hold back or break every stream, and still pass plain calls.
      this.#deadStreams = this.#progress > before ? 0 : this.#deadStreams + 1;
      if (isTransient(error) && mayHaveArrived(error) && this.#deadStreams >= MOST_DEAD_STREAMS) return;
      if (!(error instanceof A2AError) || isTransient(error)) throw error;
      // GetTask comes next, and gives the error again if it is about the task or the caller.
      if (!first && error.code === "INVALID_AGENT_RESPONSE") throw error;
    }
  }

  /** The stored task is the authority, unless it is still behind its own stream. */
  async *#verify(): Events {
    this.#unverified = false;
    // An agent may forget a task as soon as it ends, or go away. Then what the stream said is all there is.
    const task = await this.#fetch(false).catch(() => this.#signal.throwIfAborted());
    const { status } = this.#view;
    if (status && task && task.status.state === status.state) yield* this.#takeStored({ ...task, status });
  }

  async #fetch(patient = this.#view.status !== undefined): Promise<Task> {
    for (;;) {
      try {
        return await this.#fetchOnce();
      } catch (error) {
        await this.#retries.after(error, patient);
      }
    }
  }

  async #fetchOnce(): Promise<Task> {
    const task = await this.#channel.call("GetTask", { id: this.#id }, this.#signal);
    this.#retries.reset();
    return task;
  }

  *#takeStored(task: Task): Generator<StreamResponse> {
    // The view may now be ahead of the cursor, and the events after it would be news a second time.
    this.#lastEventId = undefined;
    yield* this.#take({ task });
  }

  *#receive({ value, id }: Received<StreamResponse>): Generator<StreamResponse> {
    this.#retries.reset();
    // A cursor holds only while every event has one that can be sent back.
    this.#lastEventId = id !== undefined && /^[!-~]+$/.test(id) ? id : undefined;
    yield* this.#take(value);
  }

  *#take(event: StreamResponse): Generator<StreamResponse> {
    const status = statusOf(event);
    if (status && this.#passed && !samePause(this.#passed, status)) this.#passed = undefined;
    for (const news of this.#view.take(event)) {
      this.#progress++;
      yield news;
    }
  }

  get #id(): string {
    return this.#view.id ?? "";
  }
}

function deniesStreaming(error: unknown): boolean {
  return error instanceof A2AError && (error.code === "UNSUPPORTED_OPERATION" || error.code === "METHOD_NOT_FOUND");
}

/** A question's own id tells, where it has one: some agents stamp a status anew each time that it is read. */
function samePause(a: TaskStatus, b: TaskStatus): boolean {
  return sameStatus(a.message?.messageId ? { ...a, timestamp: undefined } : a, b);
}
