import sql from "sql-template-tag";
import { inScope } from "../engine/error-scope.ts";
import type { AgentVersion, Scheduled, Scheduler, TaskWorker } from "../engine/scheduler.ts";
import { DamagedTask } from "../engine/storage.ts";
import { within } from "../net/timeout.ts";
import type { Connections } from "../store/postgres/connections.ts";
import { Heartbeat } from "../store/postgres/heartbeat.ts";
import type { ReadyTask, Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";
import { describeError } from "../telemetry/log.ts";
import type { Timer } from "./agent-queues.ts";
import { AgentQueues } from "./agent-queues.ts";
import { firstVersions, readDeploys } from "./deploys.ts";
import type { Job } from "./queues.ts";
import { laneOf, readyTaskOf } from "./ready-task.ts";
import { Slots } from "./slots.ts";

const SWEEP_MS = 2000;
const SWEEP_BATCH = 5000;
/** A timer becomes a job only when it is due within this time. Most deadlines are never reached, so they need no job. */
const HORIZON_MS = 10_000;
const TIMER_CONCURRENCY = 100;
/** A job that finds no slot here for this long goes to the back of the queue, for another replica. */
const SLOT_WAIT_MS = 250;
const MAX_JOBS_AT_ONCE = 100;
/** Of the jobs that a lane gets between two sweeps, this many go ahead of those of lanes with more. */
const EXPRESS_JOBS = 8;
const SHUTDOWN_WAIT_MS = 2000;

interface ClusterOptions {
  agents: readonly string[];
  versions: () => readonly AgentVersion[];
  /** How many tasks run here at once. With 0, this replica only queues work. */
  concurrency: number;
  maxBlocked: number;
  /** Starts the work that only the leader may do, and returns a function that stops it. */
  lead: () => () => Promise<void>;
  log: Logger;
}

/**
 * Schedules over all the replicas of one store. A task runs where it became ready if it can have a slot there, and
 * otherwise becomes a job. Jobs are added after the commit, so a sweep adds those that a crash lost, and those of dead
 * replicas.
 */
export class ClusterScheduler implements Scheduler {
  readonly #store: Store;
  readonly #options: ClusterOptions;
  readonly #heartbeat: Heartbeat;
  readonly #slots: Slots;
  readonly #queues: AgentQueues;
  #leads = false;
  #stopLeading: (() => Promise<void>) | undefined;
  #worker: TaskWorker | undefined;
  readonly #running = new Set<{ id: string }>();
  readonly #ticking = new Set<string>();
  /** How many jobs each lane has been given since the last sweep. */
  readonly #recentJobs = new Map<string, number>();
  /** When each job was last added by a sweep. */
  readonly #swept = new Map<string, number>();
  #sweeper: NodeJS.Timeout | undefined;
  #stopped: Promise<unknown> | undefined;
  #warnedAt = -Infinity;

  constructor(store: Store, connections: Connections, options: ClusterOptions) {
    this.#store = store;
    this.#options = options;
    this.#heartbeat = new Heartbeat(connections, () => this.#queues.offer);
    this.#slots = new Slots(options.concurrency);
    const warn = (error: unknown): void => this.#warn(error);
    this.#queues = new AgentQueues(options.versions, connections.address, warn);
  }

  get replicaId(): string {
    return this.#heartbeat.id;
  }

  async open(): Promise<void> {
    await Promise.all(this.#queues.all.map((queue) => queue.open()));
    await this.#queues.findWorkers(this.#store.db, this.replicaId, { announce: true });
    if (this.#options.concurrency === 0) return;
    await this.#heartbeat.start(({ removed, leads }) => {
      this.#leads = leads;
      this.#followLeadership();
      if (removed) void this.#sweep(this.#store.now() - SWEEP_MS);
    });
    this.#heartbeat.renewWhileBlocked(this.#options.maxBlocked);
  }

  start(worker: TaskWorker): void {
    const { runs, timers } = this.#queues.own;
    if (this.#options.concurrency > 0) {
      this.#worker = worker;
      this.#queues.isWorking = true;
      runs.work(MAX_JOBS_AT_ONCE, (job) => this.#runJob(job));
      this.#limitJobs();
      timers.work(TIMER_CONCURRENCY, async ({ data }) => this.#worker?.tick(data.id));
      this.#followLeadership();
    }
    const sweepAgain = (readyBefore: number): Promise<void> =>
      this.#sweep(readyBefore).then(() => {
        if (!this.#stopped)
          this.#sweeper = setTimeout(() => void sweepAgain(this.#store.now() - SWEEP_MS), SWEEP_MS).unref();
      });
    void sweepAgain(this.#store.now());
  }

  offer(task: Scheduled, run: () => Promise<void>): boolean {
    const ready = readyTaskOf(task);
    if (!this.#queues.serves(ready)) return false;
    return this.#slots.tryStart(laneOf(ready), (free) => void this.#run(task.id, run, free));
  }

  enqueue(scheduled: Scheduled): void {
    const { id, epoch } = scheduled;
    if (this.offer(scheduled, async () => this.#worker?.run(id, { epoch }))) return;
    const task = readyTaskOf(scheduled);
    this.#addJob(task);
    this.#alsoWaitHere(task);
  }

  remind({ id, agent }: Scheduled, at: number): void {
    const delay = at - this.#store.now();
    if (delay <= 0 && this.#queues.serves({ agent })) this.#tickSoon(id);
    else if (delay < HORIZON_MS) this.#queues.route({ agent }).timers.add(timerJob({ id, agent }, at, delay));
  }

  takes(version: AgentVersion): boolean {
    const queues = this.#queues;
    return queues.serves({ agent: version.agent }) && !queues.mustWait(version) && queues.route(version) === queues.own;
  }

  async hasLatest(agent: string): Promise<boolean> {
    const latest = (await readDeploys(this.#store.db)).findLast((deploy) => deploy.agent === agent);
    const own = firstVersions(this.#options.versions()).find((one) => one.agent === agent);
    return latest === undefined || latest.version === own?.version;
  }

  versionsElsewhere(): AgentVersion[] {
    return this.#queues.versionsElsewhere;
  }

  stop(): void {
    this.#worker = undefined;
    this.#queues.isWorking = false;
    clearTimeout(this.#sweeper);
    const { runs, timers } = this.#queues.own;
    this.#stopped ??= Promise.allSettled([runs.stop(), timers.stop()]);
  }

  /** Call it after the runner has released its tasks. Another replica then takes them, and the leadership. */
  async close(): Promise<void> {
    this.stop();
    const stoppedLeading = this.#stopLeading?.();
    this.#stopLeading = undefined;
    const handOver = async (): Promise<void> => {
      await Promise.allSettled([this.#stopped, stoppedLeading]);
      await Promise.allSettled([this.#heartbeat.stop(), ...this.#queues.all.map((queue) => queue.close())]);
    };
    await within(SHUTDOWN_WAIT_MS, handOver());
    this.#heartbeat.stop().catch(() => {});
    for (const queue of this.#queues.all) queue.disconnect();
  }

  /** A task that waits for its version gets no job. A sweep adds one when some worker can take it. */
  #addJob(task: ReadyTask): void {
    if (this.#queues.mustWait(task)) return;
    const lane = laneOf(task).join();
    const count = this.#recentJobs.get(lane) ?? 0;
    this.#recentJobs.set(lane, count + 1);
    this.#queues.route(task).runs.add({ id: runJobId(task), data: task, isBulk: count >= EXPRESS_JOBS });
  }

  /** Its job may be behind a flood. So a task of a light lane also waits for a slot here, and the first claim wins. */
  #alsoWaitHere(task: ReadyTask): void {
    const { id, epoch } = task;
    if (!this.#queues.serves(task) || !this.#slots.isLight(laneOf(task))) return;
    const run = async (): Promise<void> => this.#worker?.run(id, { epoch });
    this.#slots.wait(laneOf(task), (free) => void this.#run(id, run, free));
  }

  /** A full replica still takes one job at a time, because that may be a newcomer's, which can use the reserve. */
  #limitJobs(): void {
    this.#queues.own.runs.setConcurrency(Math.min(Math.max(1, this.#slots.free), MAX_JOBS_AT_ONCE));
  }

  async #run(id: string, run: () => Promise<void>, free: () => void): Promise<void> {
    const entry = { id };
    this.#running.add(entry);
    this.#limitJobs();
    await run().catch((error: unknown) => this.#warn(error));
    this.#running.delete(entry);
    free();
    this.#limitJobs();
  }

  /** The job ends when its task starts. It names an epoch, so one that is delivered twice or late does nothing. */
  async #runJob({ id: jobId, data: task }: Job<ReadyTask>): Promise<void> {
    const { id, epoch } = task;
    // This job is still in the queue, so the new one takes the other of two ids.
    const otherId = jobId === runJobId(task) ? `${jobId}-again` : runJobId(task);
    const putBack = (): void => this.#queues.route(task).runs.add({ id: otherId, data: task, isBulk: true });
    if (!this.#queues.serves(task)) {
      // A replica with the task's own version may have started since the last sweep.
      await this.#queues.findWorkers(this.#store.db, this.replicaId);
      if (this.#queues.mustWait(task)) return;
      if (!this.takes(task)) return putBack();
    }
    const run = async (): Promise<void> => {
      await this.#worker?.run(id, { epoch });
      // A replica that has begun to stop may not have claimed it.
      if (!this.#worker) putBack();
    };
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        stopWaiting();
        putBack();
        if (jobId === runJobId(task)) this.#alsoWaitHere(task);
        resolve();
      }, SLOT_WAIT_MS);
      const stopWaiting = this.#slots.wait(laneOf(task), (free) => {
        clearTimeout(timer);
        void this.#run(id, run, free);
        resolve();
      });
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

  #followLeadership(): void {
    if (this.#leads && this.#worker) this.#stopLeading ??= this.#options.lead();
    if (this.#leads) return;
    void this.#stopLeading?.();
    this.#stopLeading = undefined;
  }

  /** Adds jobs for tasks that have been unclaimed since `readyBefore` or whose runner is gone, and for near timers. */
  async #sweep(readyBefore: number): Promise<void> {
    const { agents } = this.#options;
    const now = this.#store.now();
    const isNew = (id: string): boolean => !this.#swept.has(id) && this.#swept.set(id, now).size > 0;
    const runningIds = (): string[] => Array.from(this.#running, ({ id }) => id);
    try {
      this.#recentJobs.clear();
      await this.#queues.findWorkers(this.#store.db, this.replicaId);
      if (!this.#worker) return;
      for (const [id, at] of this.#swept) if (now - at >= HORIZON_MS) this.#swept.delete(id);
      // A claim of this replica's that is not running here was left behind by a run that failed.
      const isOrphan = sql`(runner = ${this.replicaId} AND id NOT IN (SELECT unnest(${runningIds()}::text[]))
        OR ${this.#heartbeat.canJudge} AND runner IS NOT NULL AND runner NOT IN (SELECT id FROM replicas WHERE expires_at > now()))`;
      for (const condition of [isOrphan, sql`runner IS NULL AND ready_at <= ${readyBefore}`]) {
        const tasks = await this.#store.ready(agents, SWEEP_BATCH, condition);
        const running = new Set(runningIds());
        for (const task of tasks) {
          // Its job is added again at once when the workers of its queue have gone.
          const job = `${runJobId(task)} ${this.#queues.route(task).runs.name}`;
          if (!running.has(task.id) && !this.#queues.mustWait(task) && isNew(job)) this.#addJob(task);
        }
      }
      for (const { wakeAt, ...timer } of await this.#store.timers(agents, SWEEP_BATCH, now + HORIZON_MS)) {
        const job = timerJob(timer, wakeAt, wakeAt - now);
        if (isNew(job.id) || wakeAt <= now) this.#queues.own.timers.add(job);
      }
    } catch (error) {
      this.#warn(error);
    }
  }

  #warn(error: unknown): void {
    // The store logs its own failures.
    if (
      !this.#store.healthy ||
      error instanceof DamagedTask ||
      this.#stopped ||
      performance.now() - this.#warnedAt < HORIZON_MS
    )
      return;
    this.#warnedAt = performance.now();
    this.#options.log.warn(
      { error: describeError(error) },
      "A job failed; its work is in the store, and will be taken up again",
    );
  }
}

function runJobId({ id, epoch }: ReadyTask): string {
  return `${id}-${epoch}`;
}

/** BullMQ delays a job by the replicas' own clocks, so it may come late. A timer that is due gets a second job. */
function timerJob(data: Timer, at: number, delay: number): Job<Timer> {
  return delay > 0 ? { id: `${data.id}-${at}`, data, delay } : { id: `${data.id}-${at}-due`, data };
}
