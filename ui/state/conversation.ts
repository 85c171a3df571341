/** A chat with the agent. It keeps the context, and the task until that ends. */

import { v4 as randomId } from "uuid";
import { sleep } from "../../src/client/timing.ts";
import type { Method, RequestOf } from "../../src/protocol/methods.ts";
import { isInterrupted, isTerminal } from "../../src/protocol/states.ts";
import type { Message, Part, StreamResponse, Task } from "../../src/protocol/types.ts";
import { pretty } from "../components/format.ts";
import type { Agent } from "./agent.ts";
import { eventOf, Folding } from "./folding.ts";
import type { Draft, Tab } from "./model.ts";
import { Observable } from "./observable.ts";

const POLL = 1000;
const POLL_WHILE_PAUSED = 3000;
/** How long an agent may be unreachable before following stops. */
const PATIENCE = 60_000;
const MOST_BREACHES = 20;

/** One message from the user and the response to it, or a task that was opened by its id. */
export interface Turn {
  key: string;
  sent?: Message;
  /** The request, to edit by hand. */
  draft?: Draft;
  /** The task as it was at the end of the previous round. */
  before?: Task;
  folding: Folding;
  breaches: Set<string>;
  /** The raw text of the latest reply that could not be parsed. */
  unread?: string;
  problem?: string;
}

type Ids = Pick<Tab, "contextId" | "taskId">;
type Outcome = "heard" | "refused" | "silent";

export class Conversation extends Observable {
  turns: Turn[] = [];
  activity: "idle" | "sending" | "streaming" | "polling" | "stopped" = "idle";
  contextId: string | undefined;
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
    const task = this.turns.at(-1)?.folding.task;
    return task && !isTerminal(task.status.state) && task.id !== this.#forgotten ? task : undefined;
  }

  async say(agent: Agent, parts: Part[], questionId?: string): Promise<void> {
    const before = this.openTask;
    const sent: Message = {
      messageId: randomId(),
      role: "ROLE_USER",
      parts,
      contextId: this.contextId,
      taskId: before?.id,
      metadata: questionId === undefined ? undefined : { questionId },
    };
    const operation = agent.streams ? "SendStreamingMessage" : "SendMessage";
    const request = { message: sent, configuration: agent.streams ? undefined : { returnImmediately: true } };
    const turn = this.#newTurn({ sent, before, draft: agent.draftOf(operation, request) });
    if (before) turn.folding.apply({ task: before });
    const signal = this.#connect("sending");
    const outcome = await this.#hear(agent, turn, operation, request, signal);
    await this.#follow(agent, turn, signal, outcome !== "heard");
  }

  /** Starts a new conversation from an existing task. */
  open(agent: Agent, id: string): Promise<void> {
    this.clear();
    return this.restore(agent, id);
  }

  /** Restores the tab's task after a reload. If the agent is unreachable, the tab keeps its ids. */
  async restore(agent: Agent, id: string): Promise<void> {
    const turn = this.#newTurn({});
    const signal = this.#connect("sending");
    await this.#hear(agent, turn, "GetTask", { id }, signal);
    await this.#follow(agent, turn, signal);
  }

  async resume(agent: Agent): Promise<void> {
    const turn = this.turns.at(-1);
    if (turn) await this.#follow(agent, turn, this.#connect("polling"), false, 0);
  }

  async cancel(agent: Agent): Promise<void> {
    const [turn, task] = [this.turns.at(-1), this.openTask];
    if (!turn || !task) return;
    turn.problem = undefined;
    const signal = this.#connect("sending");
    const outcome = await this.#hear(agent, turn, "CancelTask", { id: task.id }, signal);
    await this.#follow(agent, turn, signal, outcome !== "heard");
  }

  /** Disconnects. The task is not canceled. */
  stop(): void {
    this.#connect("stopped");
  }

  clear(): void {
    this.turns = [];
    this.contextId = undefined;
    this.#onIds({ contextId: undefined, taskId: undefined });
    this.#connect("idle");
  }

  #newTurn(given: Partial<Turn>): Turn {
    const turn = { key: randomId(), folding: new Folding(), breaches: new Set<string>(), ...given };
    this.turns = [...this.turns, turn];
    return turn;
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
    turn: Turn,
    signal: AbortSignal,
    keepsProblem = false,
    firstWait?: number,
  ): Promise<void> {
    const kept = keepsProblem ? turn.problem : undefined;
    let heardAt = Date.now();
    let wait = firstWait;
    for (let task = this.openTask; task && !signal.aborted; task = this.openTask) {
      const paused = isInterrupted(task.status.state);
      this.activity = "polling";
      this.changed();
      await sleep(wait ?? (paused ? POLL_WHILE_PAUSED : POLL), signal).catch(() => {});
      wait = undefined;
      if (signal.aborted) return;
      turn.problem = kept;
      let outcome = await this.#hear(agent, turn, "GetTask", { id: task.id }, signal);
      const working = this.openTask && !isInterrupted(this.openTask.status.state);
      if (outcome === "heard" && working && agent.streams) {
        // However the subscription ends, the next poll gets the task's state.
        await this.#hear(agent, turn, "SubscribeToTask", { id: task.id }, signal);
        turn.problem = kept;
        outcome = "heard";
      }
      if (outcome === "heard") heardAt = Date.now();
      else if (!signal.aborted && (outcome === "refused" || Date.now() - heardAt > PATIENCE)) return this.stop();
    }
    if (!signal.aborted) this.#connect("idle");
  }

  async #hear<M extends Method>(
    agent: Agent,
    turn: Turn,
    operation: M,
    request: RequestOf<M>,
    signal: AbortSignal,
  ): Promise<Outcome> {
    let outcome: Outcome = "heard";
    const flag = (breaches: string[]): void => {
      for (const breach of breaches) if (turn.breaches.size < MOST_BREACHES) turn.breaches.add(breach);
    };
    try {
      for await (const happening of agent.open(operation, request, signal)) {
        if ("reply" in happening) {
          const { json, text, value, error, breaches } = happening.reply;
          flag(breaches);
          const event = eventOf(operation, value);
          if (event) this.#apply(turn, operation, event);
          else if (!error) turn.unread = text ?? pretty(json);
          if (error) turn.problem = `${error.code}: ${error.message}`;
          if (error) outcome = error.code === "UNAVAILABLE" ? "silent" : "refused";
          if (error?.code === "TASK_NOT_FOUND") this.#forgotten = turn.folding.task?.id;
        } else if ("end" in happening) {
          flag(happening.end.breaches);
          turn.problem = happening.end.failure ?? turn.problem;
          if (happening.end.failure) outcome = "silent";
        }
        this.changedSoon();
      }
    } catch (error) {
      turn.problem = (error as Error).message;
      outcome = "refused";
    }
    const { task, messages } = turn.folding;
    if (!signal.aborted && (task || messages.length > 0)) {
      this.contextId = task?.contextId || messages.at(-1)?.contextId || this.contextId;
      this.#onIds({ contextId: this.contextId, taskId: task?.id });
    }
    return outcome;
  }

  #apply(turn: Turn, operation: Method, event: StreamResponse): void {
    turn.folding.apply(event);
    if (operation === "SendStreamingMessage" || operation === "SubscribeToTask") this.activity = "streaming";
    // Save the ids at once, so that a reload during a stream finds the task again.
    if (!event.task) return;
    this.contextId = event.task.contextId || this.contextId;
    this.#onIds({ contextId: this.contextId, taskId: event.task.id });
  }
}
