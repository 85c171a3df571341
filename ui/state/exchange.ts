/** One request of the Request view and all its responses, including those after a resubscribe. */
import { v4 as randomId } from "uuid";
import type { Reply } from "../../src/client/response-validator.ts";
import type { WireEvent } from "../../src/client/wire-event.ts";
import { operationOf } from "../../src/protocol/calls/call.ts";
import { isStreaming, type Method } from "../../src/protocol/methods.ts";
import type { Task } from "../../src/protocol/types.ts";
import { type ExchangeEvent, LIMITS } from "../../src/workbench/api.ts";
import { type Agent, transmit } from "./agent.ts";
import { EventFold, eventOf } from "./event-fold.ts";
import { Observable } from "./observable.ts";
import type { Prepared } from "./prepare.ts";

export interface ReceivedReply extends Reply {
  /** Milliseconds since the request was sent. */
  after: number;
  /** This is the first event of a new subscription. */
  resumes?: boolean;
}

/** The history keeps this many characters of a response, and a quarter as many of its traffic. */
const MAX_RECORDED_LENGTH = 400_000;

/** An exchange as the history keeps it. */
export type Recording = Pick<
  Exchange,
  "replies" | "wire" | "response" | "failure" | "breaches" | "fitsContract" | "sentAt" | "took" | "fault" | "isCut"
> & {
  state: "ended" | "stopped";
  /** The task as it was last seen, which a cancel changes without an event. */
  task?: Task;
};

/** The first items that fit in so many characters of JSON. */
function startOf<Item>(items: Item[], length: number): Item[] {
  let left = length;
  const end = items.findIndex((item) => {
    left -= JSON.stringify(item).length;
    return left < 0;
  });
  return items.slice(0, end === -1 ? undefined : end);
}

export class Exchange extends Observable {
  readonly key = randomId();
  readonly operation: Method | undefined;
  readonly isGrpc: boolean;
  readonly streams: boolean;
  readonly agent: Agent;
  readonly wire: WireEvent[] = [];
  readonly replies: ReceivedReply[] = [];
  readonly fold = new EventFold();
  /** The indexes in `replies` of those that break a rule. */
  readonly flagged: number[] = [];
  state: "open" | "ended" | "stopped" = "open";
  response: Extract<WireEvent, { kind: "response" }> | undefined;
  failure: string | undefined;
  /** Violations in how the stream ended. */
  breaches: string[] = [];
  /** Whether all replies so far fit the document's `responseSchema`, if one applies. */
  fitsContract: boolean | undefined;
  sentAt = Date.now();
  took: number | undefined;
  /** The first reply of this connection that is an error, or that cannot be read. Later ones do not make up for it. */
  fault: Pick<Reply, "error"> | undefined;
  /** It comes from the history, which did not keep all of it. */
  isCut = false;
  #connection = new AbortController();
  #operation: Method | undefined;

  constructor({ call }: Prepared, agent: Agent) {
    super();
    this.operation = operationOf(call);
    this.isGrpc = call.binding === "GRPC";
    this.streams = isStreaming(this.operation);
    this.agent = agent;
  }

  get error(): Reply["error"] {
    return this.fault?.error;
  }

  /** A stream that closes while its task is still working has failed too. */
  get hasFailed(): boolean {
    return this.fault !== undefined || this.failure !== undefined || this.breaches.length > 0;
  }

  recording(): Recording {
    const { response, failure, breaches, fitsContract, sentAt, took, fault } = this;
    const [replies, wire] = [startOf(this.replies, MAX_RECORDED_LENGTH), startOf(this.wire, MAX_RECORDED_LENGTH / 4)];
    const [task] = startOf(this.fold.task ? [this.fold.task] : [], MAX_RECORDED_LENGTH);
    const isCut = this.isCut || replies.length < this.replies.length || wire.length < this.wire.length;
    const state = this.state === "ended" ? "ended" : "stopped";
    return { state, replies, wire, task, response, failure, breaches, fitsContract, sentAt, took, fault, isCut };
  }

  restore({ replies, wire, task, ...rest }: Recording): void {
    // The values are events already.
    this.#operation = "SubscribeToTask";
    for (const reply of replies) this.#add(reply);
    if (task) this.fold.apply({ task });
    Object.assign(this, rest, { wire: [...wire] });
  }

  /** Resolves when it has ended or been stopped. */
  send(prepared: Prepared): Promise<void> {
    return this.#listen(this.operation, (signal) => transmit(prepared, signal));
  }

  async resubscribe(id: string): Promise<void> {
    const lastEventId = this.replies.findLast((reply) => reply.id !== undefined)?.id;
    await this.#listen("SubscribeToTask", (signal) => this.agent.open("SubscribeToTask", { id }, signal, lastEventId));
    // A task that has ended meanwhile cannot be subscribed to (§3.1.6).
    if (this.state === "ended" && this.error?.code === "UNSUPPORTED_OPERATION") {
      await this.#listen("GetTask", (signal) => this.agent.open("GetTask", { id }, signal));
    }
  }

  /** Disconnects. The task is not canceled. */
  stop(): void {
    if (this.state !== "open") return;
    this.#connection.abort();
    this.state = "stopped";
    this.took = Date.now() - this.sentAt;
    this.changed();
  }

  async cancel(id: string): Promise<void> {
    const { value: task } = await this.agent.reply("CancelTask", { id });
    // If the stream is open, it will deliver this update itself, in order.
    if (this.state !== "open")
      this.fold.apply({ statusUpdate: { taskId: id, contextId: task.contextId, status: task.status } });
    this.changed();
  }

  async #listen(
    operation: Method | undefined,
    open: (signal: AbortSignal) => AsyncIterable<ExchangeEvent>,
  ): Promise<void> {
    this.#connection = new AbortController();
    this.#operation = operation;
    Object.assign(this, { state: "open", failure: undefined, fault: undefined, breaches: [], took: undefined });
    this.changed();
    const earlier = this.replies.length;
    for await (const event of open(this.#connection.signal)) {
      if ("wire" in event) this.#onWire(event.wire);
      if ("reply" in event) {
        if (this.fitsContract !== false) this.fitsContract = event.fitsContract ?? this.fitsContract;
        const resumes = earlier > 0 && this.replies.length === earlier && operation === "SubscribeToTask";
        const { error, value, breaches } = event.reply;
        const isFault = error !== undefined || (value === undefined && breaches.length > 0);
        if (isFault && !this.error) this.fault = { error };
        this.#add({ ...event.reply, after: event.at - this.sentAt, resumes });
      }
      if ("end" in event) {
        const { at, failure, breaches } = event.end;
        Object.assign(this, { state: "ended", failure, breaches, took: at - this.sentAt });
      }
      if ("end" in event) this.changed();
      else this.changedSoon();
    }
  }

  #onWire(event: WireEvent): void {
    this.wire.push(event);
    // Time from the last request before the first reply, because sign-in requests may come first.
    if (event.kind === "request" && this.replies.length === 0) this.sentAt = event.at;
    if (event.kind === "request") this.response = undefined;
    if (event.kind === "response") this.response = event;
  }

  #add(reply: ReceivedReply): void {
    const value = eventOf(this.#operation, reply.value);
    if (value) this.fold.apply(value);
    // The process limits the events of each connection. This limits the total.
    if (this.replies.length > LIMITS.streamEvents) return;
    if (reply.breaches.length > 0) this.flagged.push(this.replies.length);
    this.replies.push({ ...reply, value });
  }
}
