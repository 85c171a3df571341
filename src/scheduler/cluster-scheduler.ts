import { randomUUID } from "node:crypto";
import { once } from "node:events";
import sql from "sql-template-tag";
import { inScope } from "../engine/error-scope.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import type { Scheduled, Scheduler, TaskWorker } from "../engine/scheduler.ts";
import { within } from "../net/timeout.ts";
import type { Connections } from "../store/postgres/connections.ts";
import { Heartbeat } from "../store/postgres/heartbeat.ts";
import type { Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";
import { describeError } from "../telemetry/log.ts";
import type { Job } from "./queues.ts";
import { JobQueue } from "./queues.ts";

const SWEEP_MS = 2000;
const SWEEP_BATCH = 5000;
/**
 * A timer becomes a job only when it is due within this time. Most deadlines are never reached, so they need no job.
 */
const HORIZON_MS = 10_000;
const TIMER_CONCURRENCY = 100;
/** A job that finds no free slot here for this long goes back to the queue, for another replica. */
const SLOT_WAIT_MS = 1000;
const SHUTDOWN_WAIT_MS = 2000;
const LEADER: Job<object> = { id: "leader", data: {} };

type Timer = Pick<TaskRecord, "id" | "agent">;

interface ClusterOptions {
  agents: readonly string[];
  /** How many tasks run here at once. With 0, this replica only queues work. */
  concurrency: number;
  /** Starts the work that only the leader may do, and returns a function that stops it. */
  lead: () => () => Promise<void>;
  log: Logger;
}

/**
 * Schedules over all the replicas of one store. A task runs where it became ready if a slot is free, and otherwise
 * becomes a job. Jobs are added after the commit, so a sweep adds those lost in a crash or left by a dead replica.
 */
export class ClusterScheduler implements Scheduler {
  readonly #store: Store;
  readonly #options: ClusterOptions;
  readonly #heartbeat: Heartbeat;
  readonly #queues: { runs: JobQueue<Scheduled>; timers: JobQueue<Timer>; leader: JobQueue<object> };
  #worker: TaskWorker | undefined;
  /** The tasks that run on this replica. `#jobless` counts those that started without a job. */
  readonly #running = new Set<{ id: string }>();
  #jobless = 0;
  /** Callbacks of the jobs that wait for a slot. One is called when a slot becomes free. */
  readonly #waiting = new Set<() => void>();
  readonly #ticking = new Set<string>();
  /** When each job was last added by a sweep. */
  readonly #swept = new Map<string, number>();
  readonly #closing = new AbortController();
  #sweeper: NodeJS.Timeout | undefined;
  #stopped: Promise<unknown> | undefined;
  #warnedAt = -Infinity;

  constructor(store: Store, connections: Connections, options: ClusterOptions) {
    this.#store = store;
    this.#options = options;
    this.#heartbeat = new Heartbeat(connections);
    const queue = <Data extends object>(name: string): JobQueue<Data> =>
      new JobQueue(name, connections.address, (error) => this.#warn(error));
    // Timers have their own queue, so that a deadline does not wait behind running tasks.
    this.#queues = { runs: queue("runs"), timers: queue("timers"), leader: queue("leader") };
  }

  get replicaId(): string {
    return this.#heartbeat.id;
  }

  async open(): Promise<void> {
    await Promise.all(Object.values(this.#queues).map((queue) => queue.open()));
    if (this.#options.concurrency > 0) await this.#heartbeat.start(() => void this.#sweep(Date.now() - SWEEP_MS));
  }

  start(worker: TaskWorker): void {
    const { concurrency } = this.#options;
    const { runs, timers, leader } = this.#queues;
    if (concurrency === 0) return;
    this.#worker = worker;
    runs.work(concurrency, (job) => this.#runJob(job));
    timers.work(TIMER_CONCURRENCY, async ({ data }) => this.#workerFor(data)?.tick(data.id));
    leader.work(1, (_job, lost) => this.#lead(lost));
    const sweepAgain = (readyBefore: number): Promise<void> =>
      this.#sweep(readyBefore).then(() => {
        if (this.#worker) this.#sweeper = setTimeout(() => void sweepAgain(Date.now() - SWEEP_MS), SWEEP_MS).unref();
      });
    void sweepAgain(Date.now());
  }

  offer(task: Scheduled, run: () => Promise<void>): boolean {
    if (!this.#workerFor(task) || !this.#hasFreeSlot) return false;
    this.#addJobless(1);
    this.#run(task, run)
      .catch((error: unknown) => this.#warn(error))
      .finally(() => this.#addJobless(-1));
    return true;
  }

  enqueue({ id, agent, epoch }: Scheduled): void {
    const task = { id, agent, epoch };
    if (!this.offer(task, async () => this.#worker?.run(id, { epoch }))) this.#queues.runs.add(runJob(task));
  }

  remind({ id, agent }: Scheduled, at: number): void {
    const delay = at - Date.now();
    if (delay <= 0 && this.#workerFor({ agent })) this.#tickSoon(id);
    else if (delay < HORIZON_MS) this.#queues.timers.add(timerJob({ id, agent }, at));
  }

  stop(): void {
    this.#worker = undefined;
    clearTimeout(this.#sweeper);
    const { runs, timers } = this.#queues;
    this.#stopped ??= Promise.allSettled([runs.stop(), timers.stop()]);
  }

  /** Call it after the runner has released its tasks. Another replica then takes them, and the leadership, at once. */
  async close(): Promise<void> {
    const { leader } = this.#queues;
    const queues = Object.values(this.#queues);
    this.stop();
    const resigned = leader.stop();
    this.#closing.abort();
    const handOver = async (): Promise<void> => {
      await Promise.allSettled([this.#stopped, resigned, this.#heartbeat.stop()]);
      leader.add(LEADER);
      await Promise.allSettled(queues.map((queue) => queue.close()));
    };
    await within(SHUTDOWN_WAIT_MS, handOver());
    for (const queue of queues) queue.disconnect();
  }

  get #runningIds(): string[] {
    return Array.from(this.#running, ({ id }) => id);
  }

  get #hasFreeSlot(): boolean {
    return this.#running.size < this.#options.concurrency;
  }

  /** A job for an agent that is not served here is dropped. The sweep of a replica that serves it adds it again. */
  #workerFor({ agent }: Pick<TaskRecord, "agent">): TaskWorker | undefined {
    return this.#options.agents.includes(agent) ? this.#worker : undefined;
  }

  /** Adjusts the count, and limits BullMQ to fetching as many jobs as there are slots left. */
  #addJobless(count: number): void {
    this.#jobless += count;
    this.#queues.runs.setConcurrency(Math.max(1, this.#options.concurrency - this.#jobless));
  }

  async #run({ id }: Scheduled, run: () => Promise<void>): Promise<void> {
    const slot = { id };
    this.#running.add(slot);
    try {
      await run();
    } finally {
      this.#running.delete(slot);
      const [next] = this.#waiting;
      next?.();
    }
  }

  /** A job names an epoch, so one that is delivered twice or late does nothing. */
  #runJob(job: Job<Scheduled>): Promise<void> {
    const { id, epoch, agent } = job.data;
    return new Promise((resolve, reject) => {
      const putBack = (): void => {
        this.#waiting.delete(begin);
        // Use a new id, because the current job is still in the queue.
        this.#queues.runs.add({ ...job, id: `${runJob(job.data).id}-${randomUUID()}` });
        resolve();
      };
      const timer = this.#hasFreeSlot ? undefined : setTimeout(putBack, SLOT_WAIT_MS);
      const begin = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(begin);
        this.#run(job.data, async () => {
          await this.#workerFor({ agent })?.run(id, { epoch });
          // A replica that is stopping may not have claimed the task.
          if (!this.#worker) putBack();
        }).then(resolve, reject);
      };
      if (timer) this.#waiting.add(begin);
      else begin();
    });
  }

  #tickSoon(id: string): void {
    if (this.#ticking.has(id)) return;
    this.#ticking.add(id);
    inScope(undefined, () =>
      setImmediate(() => {
        this.#ticking.delete(id);
        this.#worker?.tick(id).catch((error: unknown) => this.#warn(error));
      }),
    );
  }

  /** The leader holds an endless job, so BullMQ detects a dead leader as it detects any dead worker. */
  async #lead(lost: AbortSignal): Promise<void> {
    const ended = AbortSignal.any([lost, this.#closing.signal]);
    if (ended.aborted) return;
    const resign = this.#options.lead();
    await once(ended, "abort");
    await resign();
  }

  /**
   * Adds jobs for tasks that are unclaimed since `readyBefore` or whose runner has died, and for timers that are due
   * soon.
   */
  async #sweep(readyBefore: number): Promise<void> {
    const { agents } = this.#options;
    const { runs, timers, leader } = this.#queues;
    const now = Date.now();
    const isNew = ({ id }: { id: string }): boolean => !this.#swept.has(id) && this.#swept.set(id, now).size > 0;
    if (!this.#worker) return;
    try {
      for (const [id, at] of this.#swept) if (now - at >= HORIZON_MS) this.#swept.delete(id);
      leader.add(LEADER);
      // This includes this replica's own claims that are not running here, which a failed run left behind.
      const orphans = await this.#store.db.all<Scheduled>(sql`SELECT id, agent, epoch FROM tasks
        WHERE ready_at IS NOT NULL AND agent = ANY (${agents}::text[]) AND CASE WHEN runner IS NULL THEN ready_at <= ${readyBefore}
          ELSE runner = ${this.replicaId} OR (${this.#heartbeat.canJudge} AND runner NOT IN (SELECT id FROM replicas WHERE expires_at > now())) END
        AND id NOT IN (SELECT unnest(${this.#runningIds}::text[])) ORDER BY runner IS NULL, ready_at LIMIT ${SWEEP_BATCH}`);
      const running = new Set(this.#runningIds);
      for (const job of orphans.filter(({ id }) => !running.has(id)).map(runJob)) if (isNew(job)) runs.add(job);
      for (const { wakeAt, ...timer } of await this.#store.timers(agents, SWEEP_BATCH, now + HORIZON_MS)) {
        const job = timerJob(timer, wakeAt);
        if (isNew(job) || wakeAt <= now) timers.add(job);
      }
    } catch (error) {
      this.#warn(error);
    }
  }

  #warn(error: unknown): void {
    // A store that cannot reach the database has logged that itself.
    if (!this.#store.healthy || this.#stopped || Date.now() - this.#warnedAt < HORIZON_MS) return;
    this.#warnedAt = Date.now();
    this.#options.log.warn(
      { error: describeError(error) },
      "A job failed; its work is in the store, and will be taken up again",
    );
  }
}

function runJob(data: Scheduled): Job<Scheduled> {
  return { id: `${data.id}-${data.epoch}`, data };
}

function timerJob(data: Timer, at: number): Job<Timer> {
  return { id: `${data.id}-${at}`, data, delay: Math.max(0, at - Date.now()) };
}
