/** Everything that differs between SQLite and PostgreSQL. The rest of `store/` uses only these interfaces. */

import type { Sql } from "sql-template-tag";
import { join as joinSql } from "sql-template-tag";
import type { LogEvent } from "../engine/records/event.ts";
import type { Change, Stalled, WatchList } from "../engine/storage.ts";
import type { Counters } from "./counters.ts";
import type { Blobs } from "./files/blobs.ts";
import type { Quarantine } from "./quarantine.ts";
import type { RowWrites } from "./row-writes.ts";
import type { Table } from "./schema.ts";

export interface Queries {
  all<Row>(query: Sql): Promise<Row[]>;
}

export interface Dialect {
  /** An index hint, to follow a table's name. SQLite needs it, because it has no planner statistics here. */
  indexedBy(index: string): Sql;
  /** Follows a column name, to match any of these values. */
  anyOf(values: readonly string[]): Sql;
  /** An equality that makes the planner use the index that starts with this column. ORDER BY must start with it too. */
  leads(column: string, value: string): Sql;
  contains(column: string, text: string): Sql;
  /** Goes after a SELECT, to lock its rows. */
  forUpdate: Sql;
  /** A table that has the number of tasks for each owner, state and skill, if the database keeps one. */
  countsTable?: Sql;
}

/** The latest chunks of one task. They are stored commit by commit, and later compacted into one row of `events`. */
export interface Tail {
  taskId: string;
  /** The tail has the events after number `after`, up to `seq`. */
  after: number;
  seq: number;
  /** `items` is those events encoded as a row's body, without the brackets. `last` is the last event. */
  items: string;
  last: LogEvent | undefined;
  /** The tail began in `batch`, at the time `beganAt`. `number` is its index among the tails of that batch. */
  number: number;
  batch: number;
  beganAt: number;
}

/** How a database stores the chunks of one batch, without rewriting the rows of their tasks. */
export interface ChunkWriter {
  /** `items` are the change's events, as they were added to `tail`. Without a tail they go straight to `events`. */
  append(change: Change, tail?: Tail, items?: string): void;
  compact(tail: Tail): void;
  /**
   * `oldest` is the batch in which the oldest remaining tail began. With `purge`, older chunks must be removed from the
   * files.
   */
  finish?(oldest: number, purge: boolean): void;
  committed?(): void;
}

/** Notifies this process of what other processes have written. */
export interface Feed {
  subscribe(list: WatchList): () => void;
  /** Call it after a commit of this process. */
  changed(taskIds: Iterable<string>): void;
  /** Calls the other processes' listeners for this topic. They are also called every second, in case a signal is lost. */
  signal(topic: string): void;
  onSignal(topic: string, listener: () => Promise<void>): () => void;
}

/** A write resolves once it is on disk, and no read sees it earlier. A failed write rejects with `UNAVAILABLE`. */
export interface Database extends Queries {
  /** Resolves once the schema is created or migrated. Every method waits for it. */
  readonly opened: Promise<void>;
  /** Nothing has failed in the last few seconds. */
  readonly healthy: boolean;
  readonly dialect: Dialect;
  readonly counters: Counters;
  readonly quarantine: Quarantine;
  /** Where the bytes of files go, unless the server names another place. */
  readonly blobs: Blobs;
  /** Present only if several processes share the database. */
  readonly feed?: Feed;
  /** The open tails by task id, including those that the previous process left. */
  readonly tails: Map<string, Tail>;
  /** The number of this process's first batch. */
  readonly firstBatch: number;
  chunkWriter(rows: RowWrites, batch: number): ChunkWriter;

  /** Locks these tasks and owners until the next `commit`. Resolves to their versions, and queries under the lock. */
  lock(taskIds: readonly string[], ownerKeys: readonly string[]): Promise<Queries & { versions: Map<string, number> }>;
  /** Calls must not overlap. Resolves to `false`, and writes nothing, if a checked statement has a conflict. */
  commit(rows: RowWrites, stalled?: Stalled): Promise<boolean>;
  /** For rare writes. Runs them as one transaction, and resolves to the rows of each. */
  transaction<Row>(...statements: Sql[]): Promise<Row[][]>;
  /** Like `transaction`, for deletions. It needs little free disk, and gives their space back. */
  deleteAndShrink<Row>(...statements: Sql[]): Promise<Row[][]>;

  /** Statements to add to a transaction that removes sensitive data, so that `scrub` later clears it from the files. */
  markForScrub(what: "secrets" | "erased"): Sql[];
  /** Removes the marked data from the files. With `ifQuick`, a large file is left for the next start. */
  scrub(options?: { ifQuick?: boolean }): Promise<void>;
  /** The last step of retention: it frees what only this database keeps. */
  prune(): Promise<void>;
  /** Fails a commit that is waiting for the database to come back. */
  stopWaiting?(): void;
  close(): Promise<void>;
}

/** What a read of tasks needs. Its queries may be those of a transaction. */
export type TaskSource = Pick<Database, "all" | "tails" | "quarantine">;

/** Runs a query for the columns `id`, of a task or a reply, and `json`, which it parses. Rejects if a row is damaged. */
export async function parsed<Value>(
  db: Pick<Database, "all" | "quarantine">,
  table: Table,
  query: Sql,
): Promise<Value[]> {
  const rows = await db.all<{ id: string; json: string }>(query);
  return rows.map(({ id, json }) => db.quarantine.decode(id, table, () => JSON.parse(json)));
}

/** The conditions that are given, joined with AND. */
export function allOf(...conditions: (Sql | false | undefined | "")[]): Sql {
  return joinSql(conditions.filter(Boolean), " AND ");
}
