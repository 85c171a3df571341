/** What the engine needs of a store. `store/` implements it for SQLite and PostgreSQL. */

import type { A2AError } from "../protocol/errors.ts";
import type { Reservation } from "./memory/budget.ts";
import type { AuditEntry } from "./records/audit.ts";
import type { Child } from "./records/child.ts";
import type { LogEvent } from "./records/event.ts";
import type { JournalEntry } from "./records/journal.ts";
import type { RowChange } from "./records/rows.ts";
import type { Owner, ReplyRecord, TaskRecord } from "./records/task.ts";
import type { Wait } from "./records/wait.ts";

/** A statement that a batch runs for all of its rows together. In the SQL, `given` is a table of those rows. */
export interface BulkStatement {
  /** The columns of `given`, such as "task_id text, seq integer". */
  columns: string;
  sql: string;
  /**
   * The number of leading columns that form a row's key. If several rows have the same key, only the last is written.
   */
  keyLength?: number;
  /** A statement sees the effects of those with a lower phase, and of no others. Default 0. */
  phase?: number;
  /** It must affect one row for each given row. Otherwise the batch is in conflict, and writes nothing. */
  checked?: true;
}

export type RowWrite = [statement: BulkStatement, values: (string | number | null)[]];

/** What one transaction writes for one task. `task` already counts the new events and journal entries. */
export interface Change {
  task: TaskRecord;
  /** The record that the transaction began from. The commit succeeds only if that is still the stored version. */
  before?: TaskRecord;
  /** Only chunks were added, so the record is not written, and keeps its version. */
  appendOnly?: true;
  /** Of the record, only `version` and `journalLength` have changed. That is so for most steps. */
  journalOnly?: boolean;
  events: LogEvent[];
  journal: JournalEntry[];
  audit: AuditEntry[];
  at: number;
  waits: RowChange<Wait>[];
  children: RowChange<Child>[];
  /** The features' own rows. */
  rows: RowWrite[];
}

/** Marks a message as accepted, in the transaction that accepts it. */
export interface IdempotencyRecord {
  key: string;
  now: number;
  expiresAt: number;
}

/** The task or the direct reply that a message produced. */
export type Outcome = { task: TaskRecord; reply?: undefined } | { reply: ReplyRecord; task?: undefined };

/** What a batch must read, with the tasks and owners locked until its commit. */
export interface BatchReads {
  /** Keyed by task id. The value is the cached record, if there is one. */
  tasks: Map<string, TaskRecord | undefined>;
  idempotency: IdempotencyRecord[];
  /** The owners whose unfinished tasks are counted, up to `max`. */
  owners: { owner: Owner; max: number }[];
}

/** Called repeatedly while it is unknown whether a commit took place. */
export type Stalled = (error: unknown) => void;

/** One database transaction. */
export interface Batch {
  /** The tasks of its `BatchReads` that exist. */
  readonly tasks: ReadonlyMap<string, TaskRecord>;
  /** By idempotency key that is already stored: the outcome, or an error if the outcome was deleted. */
  readonly outcomes: ReadonlyMap<string, Outcome | A2AError>;
  /** The batch has reached its size limit. */
  readonly full: boolean;
  /** Counts one more unfinished task for the owner, unless the owner is at its maximum. */
  reserve(owner: Owner): boolean;
  add(change: Change): void;
  addReply(reply: ReplyRecord): void;
  addIdempotency(record: IdempotencyRecord, outcomeId: string): void;
  addRows(rows: readonly RowWrite[]): void;
  /**
   * Resolves to `true` once everything is on disk, or to `false` on a conflict of a version or an idempotency key.
   * Rejects with `UNAVAILABLE` if the store cannot write. Nothing is written unless the result is `true`.
   */
  commit(stalled?: Stalled): Promise<boolean>;
  abort(): Promise<void>;
}

export interface EventPage {
  events: LogEvent[];
  /** The next page starts after this number. */
  last: number;
}

/** Each entry has its `size` as text, and the `bytes` of memory that it needs. */
export type JournalPage = { entry: JournalEntry; size: number; bytes: number }[];

export interface EventReader {
  /**
   * One page of the events after `after`, up to `upTo`. With `wanted`, a mask of `AFFECTS`, it may skip other events,
   * and all statuses but the latest. Rejects if the task was deleted. It adds the page to `memory`.
   */
  events(id: string, after: number, upTo: number, wanted?: number, memory?: Reservation): Promise<EventPage>;
}

export interface JournalReader {
  /** One page of entries, from this position on. */
  journal(id: string, from: number): Promise<JournalPage>;
}

/** The tasks that this process wants to be told about when another process changes them. */
export interface WatchList {
  ids(): Iterable<string>;
  /** The oldest version that a watcher of the task has, if it has a watcher. */
  known(id: string): Pick<TaskRecord, "version" | "seq"> | undefined;
  /** `task` is undefined if it was deleted. */
  update(id: string, task: TaskRecord | undefined): void;
}

export interface TaskStorage extends EventReader, JournalReader {
  /** Other processes also write to this store. */
  readonly shared: boolean;
  /** Without `reads`, the batch costs one round trip, and finds a conflict only when it commits. */
  begin(reads?: BatchReads): Promise<Batch>;
  task(id: string): Promise<TaskRecord | undefined>;
  /** Returns the function that unsubscribes. */
  subscribe(list: WatchList): () => void;
}

/** A row of this task cannot be read. The store has logged that, and has set the task aside. */
export class DamagedTask extends Error {
  constructor(taskId: string) {
    super(`The task ${taskId} has a damaged row in the store, and is set aside.`);
    this.name = "DamagedTask";
  }
}

/** For a `catch`: gives `value` in place of what a damaged row would have. */
export function ifDamaged<Value>(value: Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof DamagedTask) return value;
    throw error;
  };
}
