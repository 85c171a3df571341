/** BullMQ queues in the store's database. A job is only a hint that there is work, and contains only ids. */

import {
  createPostgresBackend,
  type IQueueBackend,
  type JobsOptions,
  LATEST_SCHEMA_VERSION,
  type PostgresConnectionOptions,
  Queue,
  runMigrations,
  Worker,
} from "bullmq";
import type pg from "pg";
import { inScope } from "../engine/error-scope.ts";
import type { Address } from "../store/postgres/address.ts";
import type { Connections } from "../store/postgres/connections.ts";
import { cannotOpen } from "../store/postgres/connections.ts";

/** A dead worker's job is requeued once its lock has expired and the stalled-job check has run. */
const WORKER_OPTIONS = {
  lockDuration: 5000,
  lockRenewTime: 1000,
  // The runner counts crashes itself, and can find which task is killing the process.
  maxStalledCount: 1_000_000,
  runRetryDelay: 500,
};
/**
 * The stalled-job check and the lock renewal both write every active job, in different orders. A deadlock between them
 * blocks the queue for a second, and live jobs may lose their locks. So the check runs on its own connection with a
 * short lock timeout. The worker's built-in check is only a fallback.
 */
const CHECK = { intervalMs: 1000, lockTimeoutMs: 100, fallbackIntervalMs: 4000 };
const LOCK_NOT_AVAILABLE = "55P03";
const JOB_OPTIONS: JobsOptions = {
  attempts: 5,
  backoff: { type: "exponential", delay: 200 },
  removeOnComplete: true,
  removeOnFail: true,
};
const MAX_BATCH_SIZE = 500;

type Connection = PostgresConnectionOptions;

export interface Job<Data> {
  id: string;
  data: Data;
  delay?: number;
  /** It waits behind every job that is not. */
  isBulk?: boolean;
}

/**
 * BullMQ's own migration alters a table even when it has nothing to do, which would wait for a `pg_dump`. It also needs
 * the right to create a schema, even one that exists.
 */
export async function migrateQueues(connections: Connections): Promise<void> {
  const { schema: own, name } = connections.address;
  const schema = `${own}_jobs`;
  const migrate = async (client: pg.ClientBase): Promise<void> => {
    const found = await client.query("SELECT to_regnamespace($1) AS schema, to_regclass($1 || '.migration') AS table", [
      `"${schema}"`,
    ]);
    const latest =
      found.rows[0].table && (await client.query(`SELECT max(version) AS version FROM "${schema}".migration`));
    if (latest?.rows[0].version >= LATEST_SCHEMA_VERSION) return;
    const query = (text: string, values?: unknown[]): Promise<pg.QueryResult> =>
      client.query(found.rows[0].schema && text.startsWith("CREATE SCHEMA") ? "" : text, values);
    await runMigrations({ query } as Parameters<typeof runMigrations>[0], schema);
  };
  await connections.alone(migrate).catch((cause: unknown) => {
    throw cannotOpen(name, cause);
  });
}

/** One queue, with this process's worker on it, if it has one. */
export class JobQueue<Data extends object> {
  readonly name: string;
  readonly #address: Address;
  readonly #onError: (error: unknown) => void;
  readonly #queue: Queue<unknown, unknown, string, unknown, unknown, string, IQueueBackend, Connection>;
  #worker: Worker<Data, void, string, IQueueBackend, number, Connection> | undefined;
  #checker: Worker<Data, void, string, IQueueBackend, number, Connection> | undefined;
  readonly #unsent = new Map<string, Job<Data>>();
  #sending: Promise<void> | undefined;

  constructor(name: string, address: Address, onError: (error: unknown) => void) {
    this.name = name;
    this.#address = address;
    this.#onError = onError;
    this.#queue = new Queue(
      name,
      { connection: this.#connection(1), defaultJobOptions: JOB_OPTIONS },
      createPostgresBackend,
    );
    this.#queue.on("error", onError);
  }

  async open(): Promise<void> {
    await this.#queue.waitUntilReady().catch((cause: unknown) => {
      throw cannotOpen(this.#address.name, cause);
    });
  }

  /** Jobs are sent in batches. A duplicate id is dropped. If a send fails, the sweep adds the job again. */
  add(job: Job<Data>): void {
    this.#unsent.set(job.id, job);
    this.#sending ??= inScope(undefined, () => this.#send());
  }

  work(concurrency: number, handle: (job: Job<Data>) => Promise<void>): void {
    const worker = new Worker<Data, void, string, IQueueBackend, number, Connection>(
      this.name,
      ({ id = "", data }) => handle({ id, data }),
      { ...WORKER_OPTIONS, concurrency, stalledInterval: CHECK.fallbackIntervalMs, connection: this.#connection(3) },
      createPostgresBackend,
    );
    // BullMQ also reports this for a job that finished during the renewal. A job that runs twice does no harm.
    const isRenewal = (error: Error): boolean => error.message.startsWith("could not renew lock");
    worker
      .on("error", (error) => isRenewal(error) || this.#onError(error))
      .on("failed", (_job, error) => this.#onError(error));
    this.#worker = worker;
    this.#startChecker();
  }

  setConcurrency(concurrency: number): void {
    if (this.#worker) this.#worker.concurrency = concurrency;
  }

  /** Stops taking jobs, and resolves when the current ones are done. */
  async stop(): Promise<void> {
    await Promise.all([this.#worker?.close(), this.#checker?.close()]);
  }

  async close(): Promise<void> {
    await this.#sending;
    await this.#queue.close();
  }

  /** Drops the connections without waiting. Use it when the database does not respond. */
  disconnect(): void {
    for (const end of [this.#worker, this.#checker, this.#queue]) end?.disconnect().catch(() => {});
  }

  #startChecker(): void {
    const options = `${this.#address.config.options} -c lock_timeout=${CHECK.lockTimeoutMs}`;
    const connection = { ...this.#connection(1), options };
    this.#checker = new Worker<Data, void, string, IQueueBackend, number, Connection>(
      this.name,
      null,
      { ...WORKER_OPTIONS, stalledInterval: CHECK.intervalMs, autorun: false, connection },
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
      const jobs = [...this.#unsent.values()].slice(0, MAX_BATCH_SIZE);
      for (const { id } of jobs) this.#unsent.delete(id);
      // Sort to avoid deadlocks, because batches from two replicas may contain the same ids.
      jobs.sort((a, b) => (a.id < b.id ? -1 : 1));
      await this.#queue
        .addBulk(
          jobs.map(({ id, data, delay, isBulk }) => ({
            name: this.name,
            data,
            opts: { jobId: id, delay, priority: isBulk ? 1 : undefined },
          })),
        )
        .catch(this.#onError);
    }
    this.#sending = undefined;
  }
}
