/** BullMQ on the store's database. A job is only a wake-up call, and holds nothing but ids. */
import {
  createPostgresBackend,
  type IQueueBackend,
  type JobsOptions,
  type PostgresConnectionOptions,
  Queue,
  Worker,
} from "bullmq";
import type { Address } from "../../store/postgres/address.ts";
import { cannotOpen } from "../../store/postgres/connections.ts";
import { inScope } from "../scope.ts";

/** A dead worker's job moves on after the lock has run out and a check has found that. */
const WORKER_OPTIONS = {
  lockDuration: 5000,
  lockRenewTime: 1000,
  // The runner counts crashes itself, and tells a task that kills its process from one that was only near.
  maxStalledCount: 1_000_000,
  runRetryDelay: 500,
};
/**
 * That check writes to every active job, and so does a renewal of locks, in another order. Where the two meet they
 * deadlock, which holds up the queue for a second and may cost live jobs their locks. So the check has a connection of
 * its own, on which it soon gives way. A worker's own check, which waits, runs only when none has got through for a while.
 */
const CHECK = { every: 1000, givesWayAfter: 100, insistsAfter: 4000 };
const LOCK_NOT_AVAILABLE = "55P03";
const JOB_OPTIONS: JobsOptions = {
  attempts: 5,
  backoff: { type: "exponential", delay: 200 },
  removeOnComplete: true,
  removeOnFail: true,
};
const MOST_AT_ONCE = 500;

type Connection = PostgresConnectionOptions;

export interface Job<Data> {
  id: string;
  data: Data;
  delay?: number;
}

/** One queue, with this process's worker on it, if it has one. */
export class JobQueue<Data extends object> {
  readonly #name: string;
  readonly #address: Address;
  readonly #onError: (error: unknown) => void;
  readonly #queue: Queue<unknown, unknown, string, unknown, unknown, string, IQueueBackend, Connection>;
  #worker: Worker<Data, void, string, IQueueBackend, number, Connection> | undefined;
  #checker: Worker<Data, void, string, IQueueBackend, number, Connection> | undefined;
  readonly #unsent = new Map<string, Job<Data>>();
  #sending: Promise<void> | undefined;

  constructor(name: string, address: Address, onError: (error: unknown) => void) {
    this.#name = name;
    this.#address = address;
    this.#onError = onError;
    this.#queue = new Queue(
      name,
      { connection: { ...this.#connection(1), migrate: true }, defaultJobOptions: JOB_OPTIONS },
      createPostgresBackend,
    );
    this.#queue.on("error", onError);
  }

  async open(): Promise<void> {
    await this.#queue.waitUntilReady().catch((cause: unknown) => {
      throw cannotOpen(this.#address.name, cause);
    });
  }

  /** Jobs go in batches. One whose id is in the queue already is dropped, and one that cannot be sent is the sweep's to find. */
  add(job: Job<Data>): void {
    this.#unsent.set(job.id, job);
    this.#sending ??= inScope(undefined, () => this.#send());
  }

  /** `lost` aborts when the job has gone to another worker. */
  work(concurrency: number, handle: (job: Job<Data>, lost: AbortSignal) => Promise<void>): void {
    // A renewal of one lock cannot deadlock.
    const several = concurrency > 1;
    const worker = new Worker<Data, void, string, IQueueBackend, number, Connection>(
      this.#name,
      ({ id = "", data }, _token, lost) => handle({ id, data }, lost as AbortSignal),
      {
        ...WORKER_OPTIONS,
        concurrency,
        stalledInterval: several ? CHECK.insistsAfter : CHECK.every,
        connection: this.#connection(several ? 3 : 1),
      },
      createPostgresBackend,
    );
    // It says this also of a job that was finished while its lock was being renewed. One that is really lost has its signal.
    const isRenewal = (error: Error): boolean => error.message.startsWith("could not renew lock");
    worker
      .on("error", (error) => isRenewal(error) || this.#onError(error))
      .on("failed", (_job, error) => this.#onError(error));
    worker.on("lockRenewalFailed", (ids) => {
      for (const id of ids) worker.cancelJob(id);
    });
    this.#worker = worker;
    if (several) this.#startChecker();
  }

  /** Takes no more jobs, and resolves when those that it has are done. */
  async stop(): Promise<void> {
    await Promise.all([this.#worker?.close(), this.#checker?.close()]);
  }

  async close(): Promise<void> {
    await this.#sending;
    await this.#queue.close();
  }

  /** For when the database does not answer. */
  disconnect(): void {
    for (const end of [this.#worker, this.#checker, this.#queue]) end?.disconnect().catch(() => {});
  }

  #startChecker(): void {
    const options = `${this.#address.config.options} -c lock_timeout=${CHECK.givesWayAfter}`;
    const connection = { ...this.#connection(1), options };
    this.#checker = new Worker<Data, void, string, IQueueBackend, number, Connection>(
      this.#name,
      null,
      { ...WORKER_OPTIONS, stalledInterval: CHECK.every, autorun: false, connection },
      createPostgresBackend,
    );
    this.#checker.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== LOCK_NOT_AVAILABLE) this.#onError(error);
    });
    this.#checker.startStalledCheckTimer().catch(this.#onError);
  }

  #connection(max: number): Connection & object {
    return { ...(this.#address.config as object), max, schema: `${this.#address.schema}_jobs` };
  }

  async #send(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#unsent.size > 0) {
      const jobs = [...this.#unsent.values()].slice(0, MOST_AT_ONCE);
      for (const { id } of jobs) this.#unsent.delete(id);
      // In one order on every replica, as two batches may hold the same ids.
      jobs.sort((a, b) => (a.id < b.id ? -1 : 1));
      await this.#queue
        .addBulk(jobs.map(({ id, data, delay }) => ({ name: this.#name, data, opts: { jobId: id, delay } })))
        .catch(this.#onError);
    }
    this.#sending = undefined;
  }
}
