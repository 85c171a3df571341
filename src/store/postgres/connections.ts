import pg from "pg";
import { type A2AError, ErrandError, unavailable } from "../../protocol/errors.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import type { Address } from "./address.ts";
import { adviceOn } from "./advice.ts";
import { DatabaseClock } from "./clock.ts";
import { migrate } from "./migrations.ts";
import { refuseUnlessDirect } from "./pooler.ts";
import { Probe } from "./probe.ts";
import { firstThatWorks } from "./tls.ts";

const POOL_SIZE = 5;
const READ_ONLY = "25006";
const UNHEALTHY_MS = 2000;
const MAX_QUIET_SKEW_MS = 1000;
const UNREACHABLE = "The server cannot reach its database at the moment.";

/** Times are milliseconds, so they fit a number. */
export const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** The writer's statements are planned once, perhaps while the tables are empty. These options force index scans. */
const WRITER_OPTIONS =
  "-c enable_seqscan=off -c enable_hashjoin=off -c enable_mergejoin=off -c jit=off -c plan_cache_mode=force_generic_plan";

/** A pool that reports a broken connection through its current or next query, and not as an event. */
export function quietPool(config: pg.PoolConfig): pg.Pool {
  return new pg.Pool(config).on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** The pool, with the schema as its search path, and what is known of the database's health. */
export class Connections {
  readonly address: Address;
  readonly config: pg.PoolConfig;
  readonly pool: pg.Pool;
  /** A separate connection for batches, so that a flood of reads cannot delay them. */
  readonly writer: pg.Pool;
  /** Resolves once the schema is created or migrated. */
  readonly opened: Promise<void>;
  readonly #log: Logger;
  readonly clock = new DatabaseClock();
  readonly #probe = new Probe(this.clock);
  #failedAt = -Infinity;
  closed = false;

  constructor(address: Address, log: Logger) {
    const { config, schema } = address;
    this.address = address;
    // The queues connect with this config too.
    config.stream = this.#probe.newSocket;
    this.#log = log;
    this.config = {
      ...config,
      types,
      options: `${config.options} -c search_path="${schema}" -c default_transaction_isolation=read\\ committed`,
    };
    this.pool = quietPool({ ...this.config, max: POOL_SIZE });
    this.writer = quietPool({ ...this.config, max: 1, options: `${this.config.options} ${WRITER_OPTIONS}` });
    this.opened = this.#open();
    this.opened.catch(() => {});
  }

  get healthy(): boolean {
    return !this.#probe.failing && performance.now() - this.#failedAt >= UNHEALTHY_MS;
  }

  async rows<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    await this.opened;
    const { rows } = await this.pool.query(sql, values).catch((cause: unknown) => {
      throw this.failure(cause, UNREACHABLE);
    });
    return rows;
  }

  /**
   * Runs the statements as one transaction in one round trip, and resolves to the rows of the last. Its commit does not
   * wait for the disk. The statements take no parameters, so their values must be escaped.
   */
  async unsynced<Row>(...statements: string[]): Promise<Row[]> {
    await this.opened;
    const all = ["BEGIN", "SET LOCAL synchronous_commit = off", ...statements, "COMMIT"];
    const results = await this.pool.query(all.join(";")).catch((cause: unknown) => {
      throw this.failure(cause, UNREACHABLE);
    });
    return (results as unknown as pg.QueryResult[]).at(-2)?.rows ?? [];
  }

  /** If `work` fails, the connection is closed, which rolls the transaction back. */
  async transaction<Result>(work: (client: pg.ClientBase) => Promise<Result>): Promise<Result> {
    await this.opened;
    let client: pg.PoolClient | undefined;
    try {
      client = await this.pool.connect();
      await client.query("BEGIN");
      const result = await work(client);
      await client.query("COMMIT");
      client.release();
      return result;
    } catch (cause) {
      client?.release(true);
      throw this.failure(cause, UNREACHABLE);
    }
  }

  /** Runs long work, such as a migration, on a direct connection of its own with no timeouts. */
  async alone<Result>(work: (client: pg.ClientBase) => Promise<Result>): Promise<Result> {
    const options = `${this.config.options} -c idle_in_transaction_session_timeout=0 -c lock_timeout=0`;
    const client = new pg.Client({ ...this.config, options, query_timeout: undefined });
    await client.on("error", () => {}).connect();
    return work(client).finally(() => client.end());
  }

  /** Logs the first of consecutive failures, and returns the error for the caller. */
  failure(cause: unknown, message: string): A2AError {
    if (this.closed) return unavailable("The server has shut down.");
    if (this.healthy)
      this.#log.error({ store: this.address.name, error: describeError(cause) }, "Cannot use the database");
    // These connections may lead to a server that has become a standby, while new ones reach the primary.
    if (this.healthy && (cause as pg.DatabaseError).code === READ_ONLY)
      this.#probe.dropConnections("The database is read-only.");
    this.#failedAt = performance.now();
    return unavailable(message);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.#probe.stop();
    await Promise.all([this.pool.end(), this.writer.end()]);
  }

  async #open(): Promise<void> {
    const { name, schema } = this.address;
    try {
      await this.#chooseTls();
      await this.alone(async (client) => {
        await refuseUnlessDirect(client, name);
        await migrate(client, schema, this.#log);
      });
      await this.#probe.start(this.config, (cause) => this.failure(cause, UNREACHABLE));
      const aheadMs = Date.now() - this.clock.now();
      if (Math.abs(aheadMs) > MAX_QUIET_SKEW_MS)
        this.#log.warn({ aheadMs }, "This machine's clock differs from the database's. Errand goes by the database's");
    } catch (cause) {
      throw cause instanceof ErrandError ? cause : cannotOpen(name, cause);
    }
  }

  /** The first connection decides for all others, including the queues'. So a store never falls back from TLS later. */
  async #chooseTls(): Promise<void> {
    const { tlsChoices, pooler } = this.address;
    await firstThatWorks(tlsChoices, (ssl) => {
      for (const config of [this.address.config, this.config, this.pool.options, this.writer.options]) config.ssl = ssl;
      return this.alone(async () => {});
    });
    if (!pooler) return;
    await firstThatWorks(pooler.tlsChoices, async (ssl) => {
      pooler.ssl = ssl;
      (await this.writer.connect()).release();
    });
  }
}

export function cannotOpen(name: string, cause: unknown): ErrandError {
  const error = cause as NodeJS.ErrnoException;
  const message = `Cannot open the store ${name}: ${error.message || error.code}. ${adviceOn(error)}`;
  return new ErrandError("STORE_UNREADABLE", message);
}
