/** One server's metrics. No caller can make their number grow: only `waiting_tasks` names callers, and only ten. */
import { Counter, Gauge, Histogram, Registry } from "prom-client";

/** The buckets range from a quick step to a week-long wait for a person. */
const SECONDS = [0.01, 0.1, 0.5, 2, 10, 60, 300, 1800, 7200, 28_800, 86_400, 604_800];
const BYTES = [1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];

/** Counts of pending work in the store. They are the same on every replica. */
export interface Backlog {
  /** Tasks that have work to do, and no runner. */
  queued: number;
  notifications: number;
  /** Webhooks that were given up. */
  deadLetters: number;
  /** Tasks that are set aside. */
  damaged: number;
  /** The few callers that have the most of `queued`. */
  callers: WaitingCaller[];
  /** The tasks that have not ended. */
  versions: { agent: string; version: string; tasks: number }[];
}

export interface WaitingCaller {
  agent: string;
  tenant: string;
  caller: string;
  tasks: number;
  since: number;
}

type Count = Exclude<keyof Backlog, "callers" | "versions">;

export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;

  readonly requests = this.#counter("requests", "Requests that reached an operation.", ["method", "outcome"]);
  readonly refusals = this.#counter(
    "refusals",
    "Requests refused for authentication, authorization, schema or overload.",
    ["reason"],
  );
  readonly openStreams = this.#gauge("open_streams", "Streams that callers have open.");
  readonly tasksStarted = this.#counter("tasks_started", "Tasks that were accepted.", ["agent", "skill"]);
  readonly tasksEnded = this.#counter("tasks_ended", "Tasks that reached a terminal state.", [
    "agent",
    "skill",
    "outcome",
  ]);
  readonly taskSeconds = this.#histogram("task_duration_seconds", "From a task's start to its end.", [
    "agent",
    "skill",
  ]);
  readonly stateSeconds = this.#histogram("task_state_seconds", "Each stay of a task in a state.", ["agent", "state"]);
  readonly questions = this.#counter("questions", "Questions that agents put to people.", ["agent", "kind"]);
  readonly questionSeconds = this.#histogram("question_wait_seconds", "How long a question stood.", [
    "agent",
    "kind",
    "outcome",
  ]);
  readonly artifactBytes = this.#histogram(
    "artifact_bytes",
    "The size of each finished artifact's content.",
    ["agent"],
    BYTES,
  );
  readonly cost = this.#counter("cost", "What tasks spent themselves, without their children.", [
    "agent",
    "skill",
    "unit",
  ]);
  readonly remoteCost = this.#counter("remote_cost", "What tasks' children on other servers said they spent.", [
    "agent",
    "skill",
    "unit",
  ]);
  readonly pushAttempts = this.#counter("push_attempts", "Attempts to deliver a notification.", ["outcome"]);
  readonly #backlog: Record<Count, Gauge> = {
    queued: this.#gauge("queued_tasks", "Tasks in the store that wait for a runner."),
    notifications: this.#gauge("push_backlog", "Notifications in the store that are yet to be delivered."),
    deadLetters: this.#gauge("push_dead_letters", "Webhooks in the store that were given up."),
    damaged: this.#gauge("damaged_tasks", "Tasks that are set aside, because a row of theirs cannot be read."),
  };

  readonly #waiting = this.#gauge("waiting_tasks", "The queued tasks of the ten callers that have the most.", [
    "agent",
    "tenant",
    "caller",
  ]);

  readonly #open = this.#gauge("open_tasks", "Tasks that have not ended, by the version that they are on.", [
    "agent",
    "version",
  ]);

  /** Prometheus sees no increase in a series that begins at 1, so those that alerts watch begin at 0. */
  addAgent(agent: string, skills: Iterable<string>): void {
    for (const skill of skills) {
      this.tasksStarted.inc({ agent, skill }, 0);
      for (const outcome of ["completed", "failed", "canceled", "rejected"])
        this.tasksEnded.inc({ agent, skill, outcome }, 0);
    }
  }

  /** In Prometheus's text format. With no `backlog`, as in an outage of the store, its gauges are NaN. */
  scrape(backlog: Backlog | undefined): Promise<string> {
    for (const [name, gauge] of Object.entries(this.#backlog)) gauge.set(backlog?.[name as Count] ?? Number.NaN);
    this.#open.reset();
    for (const { tasks, ...labels } of backlog?.versions ?? []) this.#open.set(labels, tasks);
    this.#waiting.reset();
    for (const { agent, tenant, caller, tasks } of backlog?.callers ?? [])
      this.#waiting.set({ agent, tenant, caller }, tasks);
    return this.#registry.metrics();
  }

  #counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `errand_${name}_total`, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `errand_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #histogram<Label extends string>(
    name: string,
    help: string,
    labelNames: Label[],
    buckets = SECONDS,
  ): Histogram<Label> {
    return new Histogram({ name: `errand_${name}`, help, labelNames, buckets, registers: [this.#registry] });
  }
}
