/** A chat with the agent. It keeps the context, and the task until that ends. */

import { v4 as randomId } from "uuid";
import { correctionOf } from "../../src/client/corrections.ts";
import { sleep } from "../../src/client/timing.ts";
import type { Method, RequestOf } from "../../src/protocol/methods.ts";
import { isHeld, isInterrupted, isTerminal } from "../../src/protocol/states.ts";
import type { Message, Part, StreamResponse, Task } from "../../src/protocol/types.ts";
import { pretty } from "../components/format.ts";
import type { Agent } from "./agent.ts";
import { Corrections } from "./corrections.ts";
import { EventFold, eventOf } from "./event-fold.ts";
import type { Draft, Tab } from "./model.ts";
import { Observable } from "./observable.ts";

const POLL_MS = 1000;
const PAUSED_POLL_MS = 3000;
/** How long an agent may be unreachable before following stops. */
const MAX_UNREACHABLE_MS = 60_000;
const MAX_BREACHES = 20;

/** One message from the user and the response to it, or a task that was opened by its id. */
export interface Round {
  key: string;
  sent?: Message;
  /** The request, to edit by hand. */
  draft?: Draft;
  /** The task as it was at the end of the previous round. */
  before?: Task;
  fold: EventFold;
  /** Each with the number of artifacts that the task had then, which is its place in the thread. */
  corrections: { message: Message; artifacts: number }[];
  breaches: Set<string>;
  /** The raw text of the latest reply that could not be parsed. */
  unread?: string;
  problem?: string;
}

type Ids = Pick<Tab, "contextId" | "taskId">;
type Outcome = "heard" | "refused" | "silent";

export class Conversation extends Observable {
  rounds: Round[] = [];
  activity: "idle" | "sending" | "streaming" | "polling" | "stopped" = "idle";
  contextId: string | undefined;
  readonly corrections = new Corrections(() => this.changed());
  #connection = new AbortController();
  #forgotten: string | undefined;
  readonly #onIds: (ids: Ids) => void;

  constructor({ contextId }: Ids, onIds: (ids: Ids) => void) {
    super();
    this.contextId = contextId;
    this.#onIds = onIds;
  }

  /** The task that the next message is for. */
  get openTask(): Task | undefined {
    const task = this.rounds.at(-1)?.fold.task;
    return task && !isTerminal(task.status.state) && task.id !== this.#forgotten ? task : undefined;
  }

  /** The open task has asked nothing. A held task may have, though its state does not say so. */
  get isWorking(): boolean {
    const status = this.openTask?.status;
    return status !== undefined && !isInterrupted(status.state) && !isHeld(status);
  }

  async say(agent: Agent, parts: Part[], questionId?: string): Promise<void> {
    const before = this.openTask;
    // Without the card, the agent may take corrections. The mark keeps this from answering a question that comes first.
    const mark = this.isWorking && agent.takesCorrections === undefined ? { correction: true } : undefined;
    const sent: Message = {
      messageId: randomId(),
      role: "ROLE_USER",
      parts,
      contextId: this.contextId,
      taskId: before?.id,
      metadata: questionId === undefined ? mark : { questionId },
    };
    const operation = agent.streams ? "SendStreamingMessage" : "SendMessage";
    const request = { message: sent, configuration: agent.streams ? undefined : { returnImmediately: true } };
    const round = this.#newRound({ sent, before, draft: agent.draftOf(operation, request) });
    if (before) round.fold.apply({ task: before });
    const signal = this.#connect("sending");
    const outcome = await this.#request(agent, round, operation, request, signal);
    await this.#follow(agent, round, signal, outcome !== "heard");
  }

  async correct(agent: Agent, parts: Part[]): Promise<void> {
    const round = this.rounds.at(-1);
    const task = round?.fold.task;
    if (!round || !task) return;
    const message = correctionOf(task.id, parts, {});
    round.corrections.push({ message, artifacts: task.artifacts?.length ?? 0 });
    await this.corrections.send(agent, message);
    // Only the task's end tells whether it was read.
    if (this.activity === "stopped" && round === this.rounds.at(-1)) await this.resume(agent);
  }

  /** Repeats a correction that was refused or not read: to its task, or as a new message if no task is open. */
  async sendAgain(agent: Agent, message: Message): Promise<void> {
    if (this.openTask) return this.corrections.send(agent, message);
    this.corrections.mark(message, { state: "resent" });
    await this.say(agent, message.parts);
  }

  /** Starts a new conversation from an existing task. */
  open(agent: Agent, id: string): Promise<void> {
    this.clear();
    return this.restore(agent, id);
  }

  /** Restores the tab's task after a reload. If the agent is unreachable, the tab keeps its ids. */
  async restore(agent: Agent, id: string): Promise<void> {
    const round = this.#newRound({});
    const signal = this.#connect("sending");
    await this.#request(agent, round, "GetTask", { id }, signal);
    await this.#follow(agent, round, signal);
  }

  async resume(agent: Agent): Promise<void> {
    const round = this.rounds.at(-1);
    if (round) await this.#follow(agent, round, this.#connect("polling"), false, 0);
  }

  async cancel(agent: Agent): Promise<void> {
    const [round, task] = [this.rounds.at(-1), this.openTask];
    if (!round || !task) return;
    round.problem = undefined;
    const signal = this.#connect("sending");
    const outcome = await this.#request(agent, round, "CancelTask", { id: task.id }, signal);
    await this.#follow(agent, round, signal, outcome !== "heard");
  }

  /** Disconnects. The task is not canceled. */
  stop(): void {
    this.#connect("stopped");
  }

  clear(): void {
    this.rounds = [];
    this.contextId = undefined;
    this.#onIds({ contextId: undefined, taskId: undefined });
    this.#connect("idle");
  }

  #newRound(given: Partial<Round>): Round {
    const round = { key: randomId(), fold: new EventFold(), corrections: [], breaches: new Set<string>(), ...given };
    this.rounds = [...this.rounds, round];
    return round;
  }

  /** Aborts the current connection, and returns the signal for a new one. */
  #connect(activity: Conversation["activity"]): AbortSignal {
    this.#connection.abort();
    this.#connection = new AbortController();
    this.activity = activity;
    this.changed();
    return this.#connection.signal;
  }

  /**
   * Follows the open task. A paused task is polled too, because a deadline or another person may change it.
   * `keepsProblem` keeps the last error visible.
   */
  async #follow(
    agent: Agent,
    round: Round,
    signal: AbortSignal,
    keepsProblem = false,
    firstWait?: number,
  ): Promise<void> {
    const kept = keepsProblem ? round.problem : undefined;
    let lastResponseAt = Date.now();
    let wait = firstWait;
    for (let task = this.openTask; task && !signal.aborted; task = this.openTask) {
      const paused = isInterrupted(task.status.state);
      this.activity = "polling";
      this.changed();
      await sleep(wait ?? (paused ? PAUSED_POLL_MS : POLL_MS), signal).catch(() => {});
      wait = undefined;
      if (signal.aborted) return;
      round.problem = kept;
      let outcome = await this.#request(agent, round, "GetTask", { id: task.id }, signal);
      const working = this.openTask && !isInterrupted(this.openTask.status.state);
      if (outcome === "heard" && working && agent.streams) {
        // However the subscription ends, the next poll gets the task's state.
        await this.#request(agent, round, "SubscribeToTask", { id: task.id }, signal);
        round.problem = kept;
        outcome = "heard";
      }
      if (outcome === "heard") lastResponseAt = Date.now();
      else if (!signal.aborted && (outcome === "refused" || Date.now() - lastResponseAt > MAX_UNREACHABLE_MS))
        return this.stop();
    }
    if (!signal.aborted) this.#connect("idle");
  }

  async #request<M extends Method>(
    agent: Agent,
    round: Round,
    operation: M,
    request: RequestOf<M>,
    signal: AbortSignal,
  ): Promise<Outcome> {
    let outcome: Outcome = "heard";
    const flag = (breaches: string[]): void => {
      for (const breach of breaches) if (round.breaches.size < MAX_BREACHES) round.breaches.add(breach);
    };
    try {
      for await (const exchangeEvent of agent.open(operation, request, signal)) {
        if ("reply" in exchangeEvent) {
          const { json, text, value, error, breaches } = exchangeEvent.reply;
          flag(breaches);
          const event = eventOf(operation, value);
          if (event) this.#apply(round, operation, event);
          else if (!error) round.unread = text ?? pretty(json);
          if (error) round.problem = `${error.code}: ${error.message}`;
          if (error) outcome = error.code === "UNAVAILABLE" ? "silent" : "refused";
          if (error?.code === "TASK_NOT_FOUND") this.#forgotten = round.fold.task?.id;
        } else if ("end" in exchangeEvent) {
          flag(exchangeEvent.end.breaches);
          round.problem = exchangeEvent.end.failure ?? round.problem;
          if (exchangeEvent.end.failure) outcome = "silent";
        }
        this.changedSoon();
      }
    } catch (error) {
      round.problem = (error as Error).message;
      outcome = "refused";
    }
    const { task, messages } = round.fold;
    if (!signal.aborted && (task || messages.length > 0)) {
      this.contextId = task?.contextId || messages.at(-1)?.contextId || this.contextId;
      this.#onIds({ contextId: this.contextId, taskId: task?.id });
    }
    return outcome;
  }

  #apply(round: Round, operation: Method, event: StreamResponse): void {
    round.fold.apply(event);
    if (operation === "SendStreamingMessage" || operation === "SubscribeToTask") this.activity = "streaming";
    // Save the ids at once, so that a reload during a stream finds the task again.
    if (!event.task) return;
    this.contextId = event.task.contextId || this.contextId;
    this.#onIds({ contextId: this.contextId, taskId: event.task.id });
  }
}
