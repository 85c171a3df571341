import { once } from "node:events";
import { within } from "../../net/timeout.ts";
import type { PostgresStore, Spell } from "../../store/postgres/postgres-store.ts";
import type { TaskRecord } from "../../store/records.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import type { Scheduler, Worker } from "../scheduler.ts";
import { inScope } from "../scope.ts";
import { type Job, JobQueue } from "./queues.ts";

const SWEEP = 2000;
const SWEEP_BATCH = 5000;
/** A timer becomes a job when it is this near. Most deadlines are never reached, and so never become one. */
const HORIZON = 10_000;
const TIMER_CONCURRENCY = 100;
const LAST_CALLS = 2000;
const LEADER: Job<object> = { id: "leader", data: {} };

type Timer = Pick<TaskRecord, "id" | "agent">;

interface ClusterOptions {
  agents: readonly string[];
  /** How many tasks run here at once. With 0 it only hands out work. */
  concurrency: number;
  /** Begins what only one replica may do at a time, and returns the function that ends it. */
  lead: () => () => Promise<void>;
  log: Logger;
}

/**
 * Schedules over all the replicas of one store. A job cannot be added in the store's transaction, so it is added
 * after the commit, and a sweep adds those that a crash swallowed.
 */
export class ClusterScheduler implements Scheduler {
  readonly shared = true;
  readonly #store: PostgresStore;
  readonly #options: ClusterOptions;
  readonly #queues: { runs: JobQueue<Spell>; timers: JobQueue<Timer>; leader: JobQueue<object> };
  #worker: Worker | undefined;
  /** The jobs that run here, each with whether its task has been ready again since it began. */
  readonly #running = new Map<string, { again: boolean }>();
  readonly #ticking = new Set<string>();
  /** Tasks that were handed on while their jobs were still here. */
  readonly #handedOn: Job<Spell>[] = [];
  /** When each job was last added by a sweep. */
  readonly #swept = new Map<string, number>();
  readonly #closing = new AbortController();
  #sweeper: NodeJS.Timeout | undefined;
  #stopped: Promise<unknown> | undefined;
  #complainedAt = -Infinity;

  constructor(store: PostgresStore, options: ClusterOptions) {
    this.#store = store;
    this.#options = options;
    const queue = <Data extends object>(name: string): JobQueue<Data> =>
      new JobQueue(name, store.address, (error) => this.#complain(error));
    // Timers have a queue of their own, so that a deadline does not wait behind the tasks that it is to end.
    this.#queues = { runs: queue("runs"), timers: queue("timers"), leader: queue("leader") };
  }

  async open(): Promise<void> {
    await Promise.all(Object.values(this.#queues).map((queue) => queue.open()));
  }

  start(worker: Worker): void {
    const { concurrency } = this.#options;
    const { runs, timers, leader } = this.#queues;
    if (concurrency === 0) return;
    this.#worker = worker;
    runs.work(concurrency, (job, lost) => this.#run(job, lost));
    timers.work(TIMER_CONCURRENCY, async ({ data }) => this.#for(data)?.tick(data.id));
    leader.work(1, (_job, lost) => this.#lead(lost));
    void this.#sweep(Infinity);
  }

  enqueue(id: string, { agent, spell = 0 }: Pick<TaskRecord, "agent" | "spell">): void {
    const job = runJob({ id, agent, spell });
    const running = this.#running.get(job.id);
    if (running) running.again = true;
    else this.#queues.runs.add(job);
  }

  remind(id: string, at: number, { agent }: Pick<TaskRecord, "agent">): void {
    const delay = at - Date.now();
    if (delay <= 0 && this.#for({ agent })) this.#tickSoon(id);
    else if (delay < HORIZON) this.#queues.timers.add(timerJob({ id, agent }, at));
  }

  stop(): void {
    this.#worker = undefined;
    clearTimeout(this.#sweeper);
    const { runs, timers } = this.#queues;
    this.#stopped ??= Promise.allSettled([runs.stop(), timers.stop()]);
  }

  /** After the runner has given its tasks back. Has another replica take them, and the lead, at once. */
  async close(): Promise<void> {
    const { runs, leader } = this.#queues;
    const queues = Object.values(this.#queues);
    this.stop();
    const resigned = leader.stop();
    this.#closing.abort();
    const handOver = async (): Promise<void> => {
      await Promise.allSettled([this.#stopped, resigned]);
      for (const job of this.#handedOn) runs.add(job);
      leader.add(LEADER);
      await Promise.allSettled(queues.map((queue) => queue.close()));
    };
    await within(LAST_CALLS, handOver());
    for (const queue of queues) queue.disconnect();
  }

  /** A job for an agent that is not served here is dropped. The sweep of a replica that serves it adds it again. */
  #for({ agent }: Pick<TaskRecord, "agent">): Worker | undefined {
    return this.#options.agents.includes(agent) ? this.#worker : undefined;
  }

  async #run(job: Job<Spell>, lost: AbortSignal): Promise<void> {
    const state = { again: true };
    this.#running.set(job.id, state);
    try {
      while (state.again && !lost.aborted) {
        state.again = false;
        await this.#for(job.data)?.run(job.data.id, lost, job.data.spell);
      }
    } finally {
      if (this.#running.get(job.id) === state) this.#running.delete(job.id);
      if (!this.#worker) this.#handedOn.push(job);
    }
  }

  #tickSoon(id: string): void {
    if (this.#ticking.has(id)) return;
    this.#ticking.add(id);
    inScope(undefined, () =>
      setImmediate(() => {
        this.#ticking.delete(id);
        this.#worker?.tick(id).catch((error: unknown) => this.#complain(error));
      }),
    );
  }

  /** The lead is a job that never ends by itself, so BullMQ finds a leader that has died as it finds any worker. */
  async #lead(lost: AbortSignal): Promise<void> {
    const ended = AbortSignal.any([lost, this.#closing.signal]);
    if (ended.aborted) return;
    const resign = this.#options.lead();
    await once(ended, "abort");
    await resign();
  }

  async #sweep(readyBefore: number): Promise<void> {
    const { agents } = this.#options;
    const { runs, timers, leader } = this.#queues;
    const now = Date.now();
    const isNew = ({ id }: { id: string }): boolean => !this.#swept.has(id) && this.#swept.set(id, now).size > 0;
    try {
      for (const [id, at] of this.#swept) if (now - at >= HORIZON) this.#swept.delete(id);
      leader.add(LEADER);
      for (const spell of await this.#store.spells(agents, Math.min(readyBefore, now), SWEEP_BATCH)) {
        const job = runJob(spell);
        if (!this.#running.has(job.id) && isNew(job)) runs.add(job);
      }
      for (const { wakeAt, ...timer } of await this.#store.timers(agents, SWEEP_BATCH, now + HORIZON)) {
        const job = timerJob(timer, wakeAt);
        if (isNew(job) || wakeAt <= now) timers.add(job);
      }
    } catch (error) {
      this.#complain(error);
    }
    if (this.#worker) this.#sweeper = setTimeout(() => void this.#sweep(Date.now() - SWEEP), SWEEP).unref();
  }

  #complain(error: unknown): void {
    // A store that cannot reach the database has said so itself.
    if (!this.#store.healthy || this.#stopped || Date.now() - this.#complainedAt < HORIZON) return;
    this.#complainedAt = Date.now();
    this.#options.log.warn(
      { error: describeError(error) },
      "A job failed; its work is in the store, and will be taken up again",
    );
  }
}

function runJob(data: Spell): Job<Spell> {
  return { id: `${data.id}-${data.spell}`, data };
}

function timerJob(data: Timer, at: number): Job<Timer> {
  return { id: `${data.id}-${at}`, data, delay: Math.max(0, at - Date.now()) };
}
