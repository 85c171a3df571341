import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Sql } from "sql-template-tag";
import sql, { raw } from "sql-template-tag";
import { ErrandError, unavailable } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import { describeError } from "../../telemetry/log.ts";
import type { ChunkWriter, Database, Tail } from "../database.ts";
import { type Blobs, MemoryBlobs } from "../files/blobs.ts";
import { folderBeside } from "../files/folder-blobs.ts";
import { IN_MEMORY } from "../location.ts";
import { Quarantine } from "../quarantine.ts";
import type { RowWrites } from "../row-writes.ts";
import { FORMAT } from "../schema.ts";
import { Chunks } from "./chunks.ts";
import type { SqlValue, WriteRequest, WriteResult } from "./connection.ts";
import { Connection } from "./connection.ts";
import { SqliteCounters } from "./counters.ts";
import { DiskReserve } from "./disk-reserve.ts";
import { refuseForeignLog } from "./files.ts";
import { createSchema, lockFile, MARK_FOR_SCRUB, migrateFile, readFormat } from "./open.ts";
import { SQLITE_DIALECT, statementOf, statementsOf } from "./statements.ts";
import type { Writer } from "./writer.ts";
import { AdaptiveWriter, inlineWriter } from "./writer.ts";

const READER_CACHE_KIB = 2048;
const UNHEALTHY_MS = 3000;
const PROBE_MS = 1000;
/** Scrubbing a larger file would keep writes waiting for more than a second or two. */
const MAX_QUICK_SCRUB_BYTES = 100_000_000;
/** The file is shortened by this many pages at a time. The pages that are moved for that pass through the log. */
const SHRINK_PAGES = 256;
/** A store that has just been migrated can shrink only after its scrub. */
const FREE_PAGES = "SELECT freelist_count AS free FROM pragma_freelist_count, pragma_auto_vacuum WHERE auto_vacuum = 2";
/** It takes effect in a new file, or with a VACUUM. */
const SHRINKABLE = "PRAGMA auto_vacuum = INCREMENTAL";
const CHECKPOINT = "PRAGMA wal_checkpoint(TRUNCATE)";

/** One store file, held by this process alone. It has a second connection, on the thread that writes. */
export class SqliteDatabase implements Database {
  readonly dialect = SQLITE_DIALECT;
  readonly tails = new Map<string, Tail>();
  readonly opened: Promise<void>;
  readonly counters: SqliteCounters;
  readonly quarantine: Quarantine;
  readonly blobs: Blobs;
  firstBatch = 0;
  readonly #path: string;
  readonly #log: Logger;
  readonly #lock: { close(): void } | undefined;
  readonly #connection: Connection;
  readonly #chunks = new Chunks();
  #reserve: DiskReserve | undefined;
  #writer: Writer | undefined;
  #failedAt = -Infinity;
  #probing = false;
  #closed = false;

  /** Throws if the file cannot be used. A migration goes on after it returns. */
  constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
    this.blobs = path === IN_MEMORY ? new MemoryBlobs() : folderBeside(path);
    this.quarantine = new Quarantine(this, log);
    let connection: Connection | undefined;
    try {
      this.#lock = path === IN_MEMORY ? undefined : lockFile(path);
      if (this.#lock) refuseForeignLog(path);
      connection = new Connection(path);
      this.#connection = connection;
      const format = readFormat(connection, path);
      if (format === 0) connection.exec(SHRINKABLE);
      connection.configure(READER_CACHE_KIB);
      if (format === 0) createSchema(connection);
      this.opened =
        format === 1 ? migrateFile(connection, path, log).then(() => this.#start()) : Promise.resolve(this.#start());
      this.opened.catch(() => {});
    } catch (cause) {
      connection?.close();
      this.#lock?.close();
      if (cause instanceof ErrandError) throw cause;
      const fix = "Name a SQLite file that this user may write, or a new one, with --store.";
      throw new ErrandError(
        "STORE_UNREADABLE",
        `Cannot open the store ${path}: ${describeError(cause).message}. ${fix}`,
        { cause },
      );
    }
    this.counters = new SqliteCounters(
      (query) => this.#read(query),
      (rows) => this.#write({ statements: statementsOf(rows), mode: "unsynced" }, true),
    );
  }

  get healthy(): boolean {
    return !this.#probing && performance.now() - this.#failedAt > UNHEALTHY_MS;
  }

  async all<Row>(query: Sql): Promise<Row[]> {
    if (!this.#writer) await this.opened;
    return this.#read(query);
  }

  /** For tables too large to hold in memory. */
  each<Row>(select: string): Iterable<Row> {
    return this.#connection.each(select);
  }

  chunkWriter(rows: RowWrites, batch: number): ChunkWriter {
    return this.#chunks.writer(rows, batch);
  }

  /** Takes no lock: no other process writes, and this one has one batch at a time. */
  async lock(taskIds: readonly string[]): ReturnType<Database["lock"]> {
    const found = await this.all<{ id: string; version: number }>(
      sql`SELECT id, version FROM tasks WHERE id ${this.dialect.anyOf(taskIds)}`,
    );
    return { all: (query) => this.all(query), versions: new Map(found.map(({ id, version }) => [id, version])) };
  }

  async commit(rows: RowWrites): Promise<boolean> {
    return rows.isEmpty || (await this.#write({ statements: statementsOf(rows) })) !== "conflict";
  }

  async transaction<Row>(...statements: Sql[]): Promise<Row[][]> {
    return (await this.#write({ statements: statements.map(statementOf) })) as Row[][];
  }

  async deleteAndShrink<Row>(...statements: Sql[]): Promise<Row[][]> {
    // A log that is already long would have to grow further.
    await this.#maintain("PRAGMA wal_checkpoint(PASSIVE)").catch(() => {});
    const request = { statements: statements.map(statementOf), mode: "deletion" } as const;
    const results = await this.#write(request).catch((error: unknown) =>
      this.#reserve?.drop() ? this.#write(request) : Promise.reject(error),
    );
    while (this.#read<{ free: number }>(raw(FREE_PAGES))[0]?.free) {
      await this.#maintain(`PRAGMA incremental_vacuum(${SHRINK_PAGES})`);
      await this.#maintain("PRAGMA wal_checkpoint(PASSIVE)");
    }
    return results as Row[][];
  }

  markForScrub(): Sql[] {
    return [raw(MARK_FOR_SCRUB)];
  }

  /** `secure_delete` does not clear the space that rows were moved out of, so this rewrites every page. */
  async scrub({ ifQuick = false } = {}): Promise<void> {
    const [{ isDue = 0, bytes = 0 } = {}] = await this.all<
      Record<string, number>
    >(sql`SELECT page_count * page_size AS bytes,
      EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'scrub_due') AS isDue FROM pragma_page_count, pragma_page_size`);
    const rewrites = isDue && !(ifQuick && bytes > MAX_QUICK_SCRUB_BYTES);
    if (rewrites) for (const text of [SHRINKABLE, "VACUUM"]) await this.#maintain(text);
    // Until a checkpoint, the write-ahead log still holds the pages as they were.
    const emptied = await this.#checkpoint();
    if (rewrites && !emptied)
      throw new Error("Another program is reading the store, or the disk is full. The next start tries again.");
    if (rewrites) await this.#maintain("DROP TABLE IF EXISTS scrub_due");
  }

  async prune(): Promise<void> {
    await this.#checkpoint();
  }

  /** Afterwards the main file alone is the whole store. */
  async close(): Promise<void> {
    await this.opened.catch(() => {});
    if (this.#closed) return;
    const last = this.#writer && Promise.all([this.counters.save(), this.#checkpoint()]);
    this.#closed = true;
    await last;
    await this.#writer?.close();
    this.#connection.close();
    this.#reserve?.close();
    this.#lock?.close();
  }

  #start(): void {
    this.firstBatch = this.#chunks.recover(this.#connection, this.tails, (batch) =>
      this.#log.error(
        { table: "chunks", batch },
        "A stored row is damaged. The streams that were under way begin again",
      ),
    );
    this.#reserve = this.#lock && new DiskReserve(resolve(this.#path));
    this.#writer = this.#lock
      ? new AdaptiveWriter(this.#connection, resolve(this.#path))
      : inlineWriter(this.#connection);
  }

  #read<Row>(query: Sql): Row[] {
    // A handler that is mounted in another app can be called after its server has closed.
    if (this.#closed) throw unavailable("The server has shut down.");
    return this.#connection.all(query.sql, query.values as SqlValue[]);
  }

  /** With `optional`, a failure is the caller's to deal with, and does not make the store unhealthy. */
  async #write(request: WriteRequest, optional = false): Promise<WriteResult> {
    if (!this.#writer) await this.opened;
    if (this.#closed) throw unavailable("The server has shut down.");
    try {
      return await (this.#writer as Writer).write(request);
    } catch (error) {
      if (optional) throw error;
      if (this.healthy)
        this.#log.error(
          { store: this.#path, error: describeError(error) },
          "Cannot write to the store; is the disk full?",
        );
      this.#failedAt = performance.now();
      if (!this.#probing) void this.#probe();
      throw unavailable("The server cannot write to its store at the moment, and kept nothing of this request.");
    }
  }

  /** An unready server gets no requests, so only a write of its own can show that the store works again. */
  async #probe(): Promise<void> {
    const statements = [{ sql: `PRAGMA user_version = ${FORMAT}`, values: [] }];
    this.#probing = true;
    while (this.#probing && !this.#closed) {
      await delay(PROBE_MS, undefined, { ref: false });
      this.#probing = await this.#write({ statements }, true).then(
        () => false,
        () => true,
      );
    }
  }

  async #maintain<Row>(text: string): Promise<Row | undefined> {
    return (
      await this.#write({ statements: [{ sql: text, values: [] }], mode: "no transaction" }, true)
    )[0]?.[0] as Row;
  }

  /** Says whether the log is now empty. On a full disk it stays where it is, and the next start reads it. */
  async #checkpoint(): Promise<boolean> {
    return (await this.#maintain<{ busy: number }>(CHECKPOINT).catch(() => undefined))?.busy === 0;
  }
}
