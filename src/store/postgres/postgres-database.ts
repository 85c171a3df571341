import type { Sql } from "sql-template-tag";
import type { Stalled } from "../../engine/storage.ts";
import type { Logger } from "../../telemetry/log.ts";
import type { Database, Tail } from "../database.ts";
import { Quarantine } from "../quarantine.ts";
import type { RowWrites } from "../row-writes.ts";
import { readAddress } from "./address.ts";
import { BatchWriter } from "./batch-writer.ts";
import { PostgresBlobs } from "./blobs.ts";
import { ChangeFeed } from "./change-feed.ts";
import { chunkWriter } from "./chunks.ts";
import { Connections } from "./connections.ts";
import { PostgresCounters } from "./counters.ts";
import { POSTGRES_DIALECT } from "./statements.ts";

/** A store that many processes share. */
export class PostgresDatabase implements Database {
  readonly dialect = POSTGRES_DIALECT;
  readonly tails = new Map<string, Tail>();
  readonly firstBatch = 0;
  readonly blobs = new PostgresBlobs((query) => this.all(query));
  readonly chunkWriter = chunkWriter;
  readonly connections: Connections;
  readonly opened: Promise<void>;
  readonly counters: PostgresCounters;
  readonly quarantine: Quarantine;
  readonly feed: ChangeFeed;
  readonly #writer: BatchWriter;
  #replacedPlainSecrets = false;

  constructor(url: string, log: Logger) {
    this.connections = new Connections(readAddress(url), log);
    this.counters = new PostgresCounters(this.connections);
    this.quarantine = new Quarantine(this, log);
    this.feed = new ChangeFeed(this.connections, this);
    this.#writer = new BatchWriter(this.connections);
    this.opened = this.connections.opened.then(() => this.feed.listen());
    this.opened.catch(() => {});
  }

  get healthy(): boolean {
    return this.connections.healthy;
  }

  all<Row>({ text, values }: Sql): Promise<Row[]> {
    return this.connections.rows(text, ...values);
  }

  lock(taskIds: readonly string[], ownerKeys: readonly string[]): ReturnType<Database["lock"]> {
    return this.#writer.lock(taskIds, ownerKeys);
  }

  commit(rows: RowWrites, stalled?: Stalled): Promise<boolean> {
    return this.#writer.commit(rows, stalled);
  }

  transaction<Row>(...statements: Sql[]): Promise<Row[][]> {
    return this.connections.transaction(async (client) => {
      const results: Row[][] = [];
      for (const { text, values } of statements) results.push((await client.query(text, values)).rows);
      return results;
    });
  }

  /** Autovacuum frees the space, and shortens a table's file when its end is empty. */
  deleteAndShrink<Row>(...statements: Sql[]): Promise<Row[][]> {
    return this.transaction(...statements);
  }

  /** Autovacuum reuses the space of erased rows. */
  markForScrub(what: "secrets" | "erased"): Sql[] {
    this.#replacedPlainSecrets ||= what === "secrets";
    return [];
  }

  async scrub(): Promise<void> {
    // Only FULL writes a new file. SKIP_LOCKED keeps it from waiting for a dump or another replica.
    if (this.#replacedPlainSecrets)
      await this.connections.alone((client) => client.query("VACUUM (FULL, SKIP_LOCKED) secrets"));
    this.#replacedPlainSecrets = false;
  }

  async prune(): Promise<void> {
    await this.connections.unsynced(
      "DELETE FROM leases WHERE expires_at < now() - interval '1 hour'",
      "DELETE FROM commits WHERE at < now() - interval '7 days'",
    );
  }

  stopWaiting(): void {
    this.#writer.closing = true;
  }

  async close(): Promise<void> {
    await this.opened.catch(() => {});
    await this.#writer.close();
    await this.counters.close();
    await this.feed.close();
    await this.connections.close();
  }
}
