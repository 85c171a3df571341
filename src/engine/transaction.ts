import type { Json, JsonObject } from "../protocol/json.ts";
import type { Message, StreamResponse, TaskState } from "../protocol/types.ts";
import type { Observation } from "./observations.ts";
import type { AuditEntry } from "./records/audit.ts";
import type { Child } from "./records/child.ts";
import { CHILD_INDEX } from "./records/child.ts";
import { EditedRows } from "./records/edited-rows.ts";
import type { LogEvent } from "./records/event.ts";
import type { JournalEntry } from "./records/journal.ts";
import { CommittedRows } from "./records/rows.ts";
import type { TaskRecord } from "./records/task.ts";
import { copyRecord } from "./records/task.ts";
import type { Wait } from "./records/wait.ts";
import { WAIT_INDEX } from "./records/wait.ts";
import type { BulkStatement, RowWrite } from "./storage.ts";

/**
 * One change of a task's state. After a conflict it runs again on the newer record, so it must have no effect outside
 * the transaction. It throws to refuse.
 */
export type Transition<Result = unknown> = (tx: Transaction) => Result;

/** Where a feature joins a task's transactions. */
export interface TransactionHooks {
  /** When the feature next needs `onDue` for this task. The due times of waits and children count without this. */
  dueAt?(task: TaskRecord): number | undefined;
  /** Runs when the task's `wakeAt` has come. The function that it returns runs after the commit. */
  onDue?(tx: Transaction): ((task: TaskRecord) => Promise<void>) | undefined;
  /** Runs in the transaction that ends the task, before its last status. What it returns is added to that. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most features return nothing
  onEnd?(tx: Transaction, ending: Ending): { text: string; metadata: JsonObject } | void;
  /** Runs after the transitions. It should read `tx.current`, or every chunk would rewrite the record. */
  beforeCommit?(tx: Transaction): void;
  /** Runs in the process that made the commit. */
  afterCommit?(tx: Transaction): void;
}

export interface Ending {
  state: TaskState;
  /** The `code` in the metadata of its last status message. */
  code?: Json;
  /** For a cancel: why, and who asked. */
  reason?: string;
  by?: string;
}

interface EditedTask extends TaskRecord {
  waits: EditedRows<Wait, keyof typeof WAIT_INDEX.tags>;
  children: EditedRows<Child, keyof typeof CHILD_INDEX.tags>;
}

export const NO_WAITS = new CommittedRows(WAIT_INDEX);
export const NO_CHILDREN = new CommittedRows(CHILD_INDEX);

/** A change of one task that is not committed yet: a copy of its record, and all that is to be appended. */
export class Transaction {
  /** The record as committed. For a new task it has version 0. */
  readonly before: TaskRecord;
  readonly now: number;
  readonly hooks: readonly TransactionHooks[];
  readonly events: LogEvent[] = [];
  readonly journal: JournalEntry[] = [];
  readonly auditEntries: AuditEntry[] = [];
  readonly rows: RowWrite[] = [];
  readonly observations: Observation[] = [];
  #copy: EditedTask | undefined;

  constructor(before: TaskRecord, now: number, hooks: readonly TransactionHooks[]) {
    this.before = before;
    this.now = now;
    this.hooks = hooks;
  }

  /** The record to modify. It is copied on first use, so that a transaction which only appends chunks needs no copy. */
  get task(): EditedTask {
    if (this.#copy) return this.#copy;
    const copy = copyRecord(this.before);
    copy.seq += this.events.length;
    copy.waits = new EditedRows(copy.waits as typeof NO_WAITS);
    copy.children = new EditedRows(copy.children as typeof NO_CHILDREN);
    copy.features = { ...copy.features };
    this.#copy = copy as EditedTask;
    return this.#copy;
  }

  /** The record to read, which makes no copy. */
  get current(): Readonly<Omit<TaskRecord, "seq">> {
    return this.#copy ?? this.before;
  }

  get isCopied(): boolean {
    return this.#copy !== undefined;
  }

  get state(): TaskState {
    return this.current.status.state;
  }

  emit(update: StreamResponse, answer?: Message, kept?: true): void {
    this.events.push({ seq: this.before.seq + this.events.length + 1, update, answer, kept });
    if (this.#copy) this.#copy.seq++;
  }

  /** Adds an entry to the journal. */
  record(entry: Omit<JournalEntry, "at">): void {
    this.journal.push({ at: this.now, ...entry });
    this.task.journalLength++;
    this.task.crashes = 0;
  }

  audit(entry: AuditEntry): void {
    this.auditEntries.push(entry);
  }

  /** Writes one of a feature's own rows. */
  write(statement: BulkStatement, ...values: RowWrite[1]): void {
    this.rows.push([statement, values]);
  }
}
