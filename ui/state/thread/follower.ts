/** The connection of a tab's conversation. It follows the last round's task, and saves what it receives. */
import { sleep } from "../../../src/client/timing.ts";
import type { Method, RequestOf } from "../../../src/protocol/methods.ts";
import { questionsOf } from "../../../src/protocol/questions.ts";
import { isInterrupted, isTerminal } from "../../../src/protocol/states.ts";
import type { StreamResponse, Task } from "../../../src/protocol/types.ts";
import { Agent } from "../agent.ts";
import type { Tab } from "../model.ts";
import { Observable } from "../observable.ts";
import { changeTab, markSecret, tabById, useWorkspace } from "../workspace.ts";
import { type Outcome, receive } from "./receive.ts";
import { applyEvent, type Round } from "./round.ts";
import { useRounds } from "./store.ts";
import { Transcript } from "./transcript.ts";

const POLL_MS = 1000;
/** For a task that waits for a person, and for an agent that does not answer. */
const SLOW_POLL_MS = 3000;
const SAVE_MS = 2000;

export class Follower extends Observable {
  activity: "idle" | "sending" | "streaming" | "polling" | "reconnecting" | "stopped" = "idle";
  protected readonly transcript = new Transcript();
  readonly #closed = new AbortController();
  readonly #links = new Set<string>();
  #tab: Tab;
  #connection = new AbortController();
  #notFoundId: string | undefined;
  #saveTimer: number | undefined;

  constructor(tab: Tab) {
    super();
    this.#tab = tab;
    this.transcript.load(tab.threadId, undefined);
    const { signal } = this.#closed;
    for (const store of [useWorkspace, useRounds]) signal.addEventListener("abort", store.subscribe(this.#reload));
    // Capturing, so that it runs before the workspace's own last save.
    addEventListener("pagehide", () => this.save(), { signal, capture: true });
  }

  get rounds(): Round[] {
    return this.transcript.rounds;
  }

  /** The task that the next message is for. */
  get openTask(): Task | undefined {
    const task = this.rounds.at(-1)?.fold.task;
    return task && !isTerminal(task.status.state) && task.id !== this.#notFoundId ? task : undefined;
  }

  get contextId(): string | undefined {
    const ids = this.rounds.map(({ fold }) => fold.task?.contextId || fold.messages.at(-1)?.contextId);
    return ids.findLast(Boolean) ?? this.tab.contextId;
  }

  protected get tab(): Tab {
    this.#tab = tabById(this.#tab.id) ?? this.#tab;
    return this.#tab;
  }

  /** Follows the thread again: after a Stop, a reload, or a change in another browser tab. */
  async resume(): Promise<void> {
    const signal = this.connect("polling");
    for (const round of this.rounds.slice(0, -1)) {
      if (round.missing && !signal.aborted) await this.request(round, "GetTask", { id: round.missing }, signal);
    }
    await this.follow(signal, undefined, 0);
  }

  /** Disconnects. The task is not canceled. */
  stop(): void {
    this.connect("stopped");
  }

  /** For a tab that was closed. */
  close(): void {
    this.#closed.abort();
    this.stop();
    this.save();
  }

  /** Aborts the current connection, and returns the signal for a new one. */
  protected connect(activity: Follower["activity"]): AbortSignal {
    this.#connection.abort();
    this.#connection = new AbortController();
    this.activity = activity;
    this.changed();
    return this.#connection.signal;
  }

  /** Saves the rounds of the last task, which are those that can still change. */
  protected save(): void {
    this.#saveTimer = void clearTimeout(this.#saveTimer);
    const last = this.rounds.at(-1);
    const taskId = last?.fold.task?.id;
    this.transcript.save(this.rounds.filter((round) => round === last || (taskId && round.fold.task?.id === taskId)));
  }

  /**
   * Follows the open task until it ends, also through a restart of the agent. A paused task is polled too, because a
   * deadline or another person may change it. `lastingError` is an error that stays visible meanwhile.
   */
  protected async follow(signal: AbortSignal, lastingError?: string, firstWait?: number): Promise<void> {
    const round = this.rounds.at(-1);
    const taskIdToFollow = (): string | undefined =>
      this.openTask?.id ?? (round?.missing === this.#notFoundId ? undefined : round?.missing);
    const isWorking = (): boolean => this.openTask !== undefined && !isInterrupted(this.openTask.status.state);
    let [wait, failures] = [firstWait, 0];
    for (let id = taskIdToFollow(); round && id && !signal.aborted; id = taskIdToFollow()) {
      this.activity = failures > 0 ? "reconnecting" : "polling";
      this.changed();
      await sleep(wait ?? (isWorking() && failures < 10 ? POLL_MS : SLOW_POLL_MS), signal).catch(() => {});
      wait = undefined;
      if (signal.aborted) return;
      // Errand sends every event after the last one that was seen, so no tool call is missed.
      const replays = isWorking() && round.lastEventId !== undefined && isErrand(this.tab);
      let outcome = replays ? "ok" : await this.request(round, "GetTask", { id }, signal, lastingError);
      if (outcome === "ok" && isWorking() && new Agent(this.tab).streams && !signal.aborted) {
        const ended = await this.request(round, "SubscribeToTask", { id }, signal, lastingError, replays);
        if (signal.aborted) return;
        if (ended === "unreachable" && replays) outcome = ended;
        // However else the subscription ends, the next poll gets the task's state.
        else if (!round.isUnconfirmed) round.problem = lastingError;
        if (ended !== "unreachable") round.lastEventId = undefined;
      }
      if (signal.aborted) return;
      if (outcome === "refused") return this.stop();
      failures = outcome === "unreachable" ? failures + 1 : 0;
    }
    if (!signal.aborted) this.connect("idle");
  }

  /** Sends one request for this round. An event clears any earlier problem, except for `lastingError`. */
  protected async request<M extends Method>(
    round: Round,
    operation: M,
    params: RequestOf<M>,
    signal: AbortSignal,
    lastingError?: string,
    replays = false,
  ): Promise<Outcome> {
    const onEvent = (event: StreamResponse): void => {
      const confirms = round.isUnconfirmed && (operation.startsWith("Send") || hasArrived(round, event));
      if (confirms) round.isUnconfirmed = undefined;
      // The error of a message that may not have arrived stays beside its Retry.
      if (!round.isUnconfirmed) round.problem = lastingError;
      round.missing = undefined;
      applyEvent(this.rounds, round, event);
      if (/Stream|Subscribe/.test(operation) && round === this.rounds.at(-1)) this.activity = "streaming";
      if (!event.artifactUpdate) this.#updateTab();
      this.#saveTimer ??= window.setTimeout(() => this.save(), SAVE_MS);
      this.changedSoon();
    };
    const lastEventId = replays ? round.lastEventId : undefined;
    const outcome = await receive(new Agent(this.tab), round, { operation, params, lastEventId, signal, onEvent });
    // Some agents answer a subscription with "not found" when the task has only ended.
    if (outcome === "notFound" && operation !== "SubscribeToTask")
      this.#notFoundId = round.fold.task?.id ?? round.missing;
    this.save();
    this.changed();
    return outcome;
  }

  /** Gives the tab the task's id, for the Push view. A credential's link is marked secret, as anyone can use it. */
  #updateTab(): void {
    const task = this.rounds.at(-1)?.fold.task;
    for (const { link } of task && isInterrupted(task.status.state) ? questionsOf(task.status) : []) {
      if (link && !this.#links.has(link)) markSecret(link);
      if (link) this.#links.add(link);
    }
    const { tab, contextId } = this;
    if (tab.taskId !== task?.id || tab.contextId !== contextId) changeTab(tab.id, { taskId: task?.id, contextId });
  }

  /** The tab shows another thread now, or another browser tab has changed this one. */
  readonly #reload = (): void => {
    const { threadId } = this.tab;
    const [last, isSwitch] = [this.rounds.at(-1), threadId !== this.transcript.threadId];
    if (this.transcript.isSaving) return;
    if (isSwitch) this.save();
    const isReceiving = !isSwitch && (this.activity === "sending" || this.activity === "streaming");
    if (!this.transcript.load(threadId, isReceiving ? last : undefined)) return;
    if (this.rounds.at(-1) === last) this.changed();
    else void this.resume();
  };
}

function isErrand({ card }: Tab): boolean {
  const { streaming, extensions = [] } = card?.card.capabilities ?? {};
  return streaming === true && extensions.some(({ uri }) => uri.startsWith("urn:errand:"));
}

function hasArrived({ sent }: Round, { task }: StreamResponse): boolean {
  return task?.history?.some(({ messageId }) => messageId === sent?.messageId) ?? false;
}
