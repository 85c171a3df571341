/** Groups this process's writes into batches. One batch commits at a time, and its writes share one disk sync. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { inScope } from "../error-scope.ts";
import { isUnavailable, OUTAGE_RETRY_MS } from "../outages.ts";
import type { Batch, BatchReads, IdempotencyRecord, Stalled, TaskStorage } from "../storage.ts";

const MAX_BATCH_SIZE = 1000;
/**
 * Small commits of chunks waste page writes and socket writes. So while several tasks stream, a batch takes chunks only
 * at this interval, and from a limited number of tasks. The other tasks' chunks are buffered.
 */
const CHUNK_INTERVAL_MS = 4;
const MIN_PACED_TASKS = 4;
const MAX_CHUNK_TASKS = 32;

export interface Job {
  /** A batch takes one job for each task, and one for each idempotency key. The others wait for a later batch. */
  taskId?: string;
  idempotency?: IdempotencyRecord;
  /** Adds what it needs to `reads`. Returns `true` if it cannot run without reading. */
  declare(reads: BatchReads): boolean;
  /**
   * Adds its writes to the batch, and returns a callback for after the commit. It runs again after a conflict. `locked`
   * is true if the batch has locked and read. Returning nothing asks for a batch that has.
   */
  prepare(batch: Batch, locked: boolean): (() => void) | undefined;
  /** Returns `true` to be retried after an outage of the store. */
  fail(error: unknown): unknown;
}

export class GroupCommit {
  readonly #storage: TaskStorage;
  readonly #betweenBatches: () => void;
  #queue: Job[] = [];
  /** The jobs that have only chunks, by task, and when a batch may next take some. */
  readonly #chunkJobs = new Map<string | undefined, Job>();
  #chunksAt = 0;
  #running = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(storage: TaskStorage, betweenBatches: () => void) {
    this.#storage = storage;
    this.#betweenBatches = betweenBatches;
  }

  add(job: Job): void {
    this.flushChunks(job.taskId);
    this.#queue.push(job);
    this.#start();
  }

  /** For a job that only appends chunks to a task that has no other such job. */
  addChunks(job: Job): void {
    this.#chunkJobs.set(job.taskId, job);
    if (!this.#timer) this.#start();
  }

  /** Moves the task's chunks into the next batch, because another write must follow them. */
  flushChunks(taskId: string | undefined): void {
    const job = this.#chunkJobs.get(taskId);
    if (!job) return;
    this.#chunkJobs.delete(taskId);
    this.add(job);
  }

  /** Puts jobs at the front of the queue, so that a task's writes keep their order. */
  addFirst(jobs: Job[]): void {
    this.#queue = jobs.concat(this.#queue);
  }

  #start(): void {
    if (this.#running) return;
    this.#running = true;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    inScope(undefined, () => void this.#run());
  }

  async #run(): Promise<void> {
    for (;;) {
      // Gives the writers of the last commit time to queue their next writes.
      await nextTurn();
      this.#betweenBatches();
      const pause = this.#admitChunks();
      if (this.#queue.length === 0) {
        if (this.#chunkJobs.size > 0) this.#timer = setTimeout(() => this.#start(), pause);
        break;
      }
      const failure = await this.#commitOrSplit(this.#take());
      if (!failure || this.#fail(failure.jobs, failure.error)) continue;
      this.#timer = setTimeout(() => this.#start(), OUTAGE_RETRY_MS).unref();
      break;
    }
    this.#running = false;
  }

  /** Resolves to the jobs that an outage has stopped, if any. Any other error goes only to the job that causes it. */
  async #commitOrSplit(jobs: Job[]): Promise<{ jobs: Job[]; error: unknown } | undefined> {
    try {
      let locked = false;
      while (!(await this.#commit(jobs, locked))) locked = true;
    } catch (error) {
      if (isUnavailable(error)) return { jobs, error };
      if (jobs.length === 1) return void jobs[0]?.fail(error);
      const second = jobs.splice(jobs.length / 2);
      const failure = await this.#commitOrSplit(jobs);
      return failure ? { ...failure, jobs: failure.jobs.concat(second) } : this.#commitOrSplit(second);
    }
    return undefined;
  }

  /** Queues the oldest chunks. If it is too early, returns the milliseconds to wait. */
  #admitChunks(): number {
    const now = performance.now();
    if (now < this.#chunksAt) return Math.ceil(this.#chunksAt - now);
    let count = 0;
    for (const taskId of this.#chunkJobs.keys()) {
      this.flushChunks(taskId);
      if (++count === MAX_CHUNK_TASKS) break;
    }
    if (count >= MIN_PACED_TASKS) this.#chunksAt = now + CHUNK_INTERVAL_MS;
    return 0;
  }

  /** Returns whether the queue has jobs to try now. The others wait for the retry timer. */
  #fail(jobs: Job[], error: unknown): boolean {
    const retrying = jobs.filter((job) => job.fail(error));
    // A job behind one that waits out the outage must wait too, or fail now.
    const blocked = new Set(retrying.map(({ taskId }) => taskId));
    const waiting = this.#queue.filter((job) => !blocked.has(job.taskId) || job.fail(error));
    this.#queue = retrying.concat(waiting);
    return retrying.length < MAX_BATCH_SIZE && waiting.some(({ taskId }) => !blocked.has(taskId));
  }

  #take(): Job[] {
    const [taken, left]: [Job[], Job[]] = [[], []];
    const seen = new Set<string | undefined>();
    for (const job of this.#queue) {
      const [taskId, key] = [job.taskId, job.idempotency?.key];
      const waits = (taskId !== undefined && seen.has(taskId)) || (key !== undefined && seen.has(key));
      (waits || taken.length >= MAX_BATCH_SIZE ? left : taken).push(job);
      seen.add(taskId).add(key);
    }
    this.#queue = left;
    return taken;
  }

  /** Resolves to `false` if the jobs must run again on freshly read records. */
  async #commit(jobs: Job[], mustLock: boolean): Promise<boolean> {
    const reads: BatchReads = { tasks: new Map(), idempotency: [], owners: [] };
    let locked = mustLock;
    for (const job of jobs) locked = job.declare(reads) || locked;
    const batch = await this.#storage.begin(locked ? reads : undefined);
    const afterCommit: (() => void)[] = [];
    try {
      for (const job of jobs) {
        const settle = job.prepare(batch, locked);
        if (!settle) return await batch.abort().then(() => false);
        afterCommit.push(settle);
        if (batch.full) this.addFirst(jobs.splice(afterCommit.length));
      }
    } catch (error) {
      await batch.abort();
      throw error;
    }
    const failWaiting: Stalled = (error) => {
      this.#queue = this.#queue.filter((job) => job.fail(error));
    };
    if (!(await batch.commit(failWaiting))) return false;
    for (const [at, settle] of afterCommit.entries()) {
      try {
        settle();
      } catch (error) {
        jobs[at]?.fail(error);
      }
    }
    return true;
  }
}
