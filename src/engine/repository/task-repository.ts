import { A2AError } from "../../protocol/errors.ts";
import { isUnavailable } from "../outages.ts";
import type { ReplyRecord, TaskRecord } from "../records/task.ts";
import { taskNotFound } from "../records/task.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Batch, BatchReads, Change, IdempotencyRecord, Outcome, RowWrite, TaskStorage } from "../storage.ts";
import type { TransactionHooks, Transition } from "../transaction.ts";
import { Transaction } from "../transaction.ts";
import { changeOf, committedRecord } from "./change.ts";
import type { Job } from "./group-commit.ts";
import { GroupCommit } from "./group-commit.ts";
import { TaskReader } from "./task-reader.ts";

interface RepositoryOptions {
  storage: TaskStorage;
  scheduler: Pick<Scheduler, "enqueue" | "remind">;
  hooks: readonly TransactionHooks[];
  now: () => number;
  /** How many unfinished tasks one caller may have with one agent. */
  maxUnfinished?: number;
}

/** The task after the commit, and what the transition returned. */
export interface Applied<Result> {
  task: TaskRecord;
  result: Result;
}

interface Write {
  transition: Transition;
  /** The write waits out an outage of the store. Other writes are rejected. */
  persistent?: true;
  resolve(task: TaskRecord | undefined, result: unknown): void;
  reject(error: unknown): void;
}

/** Every change to a task goes through here: it runs the transitions, commits, and tells watchers and the scheduler. */
export class TaskRepository extends TaskReader {
  readonly now: () => number;
  readonly #options: RepositoryOptions;
  readonly #commits: GroupCommit;
  /** By task: the writes that will share its next transaction. */
  readonly #gathering = new Map<string, Write[]>();

  constructor(options: RepositoryOptions) {
    super(options.storage);
    this.now = options.now;
    this.#options = options;
    this.#commits = new GroupCommit(options.storage, () => this.cache.sweep());
  }

  /** The transaction of a new task, for `create`. */
  begin(task: TaskRecord): Transaction {
    return new Transaction(task, task.createdAt, this.#options.hooks);
  }

  /** If the idempotency key is stored already, nothing is written, and the outcome is the earlier one. */
  create(tx: Transaction, idempotency?: IdempotencyRecord): Promise<Outcome> {
    const change = changeOf(tx, { force: true }) as Change;
    const { maxUnfinished: max } = this.#options;
    const quota = max === undefined ? undefined : { owner: change.task, max };
    return this.#insert(change.task.id, idempotency, quota, (batch) => {
      batch.add(change);
      return () => ({ task: this.#committed(tx, change) });
    });
  }

  createReply(reply: ReplyRecord, idempotency?: IdempotencyRecord, rows: readonly RowWrite[] = []): Promise<Outcome> {
    return this.#insert(reply.id, idempotency, undefined, (batch) => {
      batch.addReply(reply);
      batch.addRows(rows);
      return () => ({ reply });
    });
  }

  /** For a request. The transition gets its own transaction, and a missing task is an error. */
  change(id: string, transition: Transition, idempotency?: IdempotencyRecord): Promise<TaskRecord> {
    return new Promise((resolve, reject) => {
      const settle = (task: TaskRecord | undefined): void => (task ? resolve(task) : reject(taskNotFound(id)));
      this.#gathering.delete(id);
      this.#commits.add(this.#update(id, [{ transition, resolve: settle, reject }], idempotency));
    });
  }

  /** The transition may share its transaction with others. Resolves to `undefined` if the task is not there. */
  apply<Result>(id: string, transition: Transition<Result>): Promise<Applied<Result> | undefined> {
    return new Promise((resolve, reject) =>
      this.#gather(id, {
        transition,
        resolve: (task, result) => resolve(task && { task, result: result as Result }),
        reject,
      }),
    );
  }

  /** Like `apply`, for the holder of a claim. It waits out an outage of the store, so a full disk fails no task. */
  write(id: string, transition: Transition, onWritten?: () => void): Promise<void> {
    return new Promise((resolve, reject) =>
      this.#gather(id, { transition, persistent: true, resolve: () => resolve(onWritten?.()), reject }),
    );
  }

  /** Like `write`, for a chunk. It may be committed a little later, with the task's next chunks. */
  append(id: string, transition: Transition, onWritten: () => void, onError: (error: unknown) => void): void {
    this.#gather(id, { transition, persistent: true, resolve: onWritten, reject: onError }, true);
  }

  /** Writes a feature's own rows with the next commit. */
  writeRows(rows: readonly RowWrite[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const prepare = (batch: Batch): (() => void) => {
        batch.addRows(rows);
        return resolve;
      };
      this.#commits.add({ declare: () => false, prepare, fail: reject });
    });
  }

  #insert(
    id: string,
    idempotency: IdempotencyRecord | undefined,
    quota: BatchReads["owners"][number] | undefined,
    add: (batch: Batch) => () => Outcome,
  ): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      const declare = (reads: BatchReads): boolean => {
        if (idempotency) reads.idempotency.push(idempotency);
        if (quota) reads.owners.push(quota);
        return quota !== undefined;
      };
      const prepare = (batch: Batch): (() => void) => {
        const earlier = idempotency && batch.outcomes.get(idempotency.key);
        if (earlier) return () => resolve(this.#repeated(earlier));
        if (quota && !batch.reserve(quota.owner)) return () => reject(tooManyTasks(quota.max));
        if (idempotency) batch.addIdempotency(idempotency, id);
        const outcome = add(batch);
        return () => resolve(outcome());
      };
      this.#commits.add({ idempotency, declare, prepare, fail: reject });
    });
  }

  #gather(id: string, write: Write, isChunk = false): void {
    const writes = this.#gathering.get(id);
    if (writes) {
      writes.push(write);
      if (!isChunk) this.#commits.flushChunks(id);
      return;
    }
    const first = [write];
    this.#gathering.set(id, first);
    this.#commits[isChunk ? "addChunks" : "add"](this.#update(id, first));
  }

  /** The job that runs these writes in one transaction. */
  #update(id: string, writes: Write[], idempotency?: IdempotencyRecord): Job {
    this.cache.pin(id);
    const settle = (each: (write: Write, at: number) => void): void => {
      this.cache.unpin(id);
      writes.splice(0).forEach(each);
    };
    return {
      taskId: id,
      idempotency,
      declare: (reads) => {
        if (this.#gathering.get(id) === writes) this.#gathering.delete(id);
        const cached = this.cache.get(id)?.task;
        reads.tasks.set(id, cached);
        if (idempotency) reads.idempotency.push(idempotency);
        return !cached || idempotency !== undefined;
      },
      prepare: (batch, locked) => {
        const earlier = idempotency && batch.outcomes.get(idempotency.key);
        if (earlier) {
          return () => {
            const { task } = this.#repeated(earlier);
            settle(({ resolve }) => resolve(task, undefined));
          };
        }
        const cached = this.cache.get(id)?.task;
        const before = locked ? batch.tasks.get(id) : cached;
        if (locked && (before !== cached || !before)) this.loaded(id, before);
        if (!before) return locked ? () => settle(({ resolve }) => resolve(undefined, undefined)) : undefined;
        // Only a commit detects a stale cache. So on a shared store, a decision to write nothing needs a read.
        const isCurrent = locked || !this.storage.shared;
        const tx = new Transaction(before, this.now(), this.#options.hooks);
        let results: unknown[];
        let change: Change | undefined;
        try {
          results = writes.map(({ transition }) => transition(tx));
          // An append does not raise the version, so only the process that last wrote the record may append.
          change = changeOf(tx, { mayAppend: before === cached, force: idempotency !== undefined });
        } catch (error) {
          if (!isCurrent) return undefined;
          if (writes.length === 1) return () => settle(({ reject }) => reject(error));
          return () => {
            this.#commits.addFirst(writes.map((write) => this.#update(id, [write])));
            settle(() => {});
          };
        }
        if (!change && !isCurrent) return undefined;
        if (change) batch.add(change);
        if (idempotency) batch.addIdempotency(idempotency, id);
        return () => {
          const task = change ? this.#committed(tx, change) : before;
          if (!change) this.#schedule(task, before);
          settle(({ resolve }, at) => resolve(task, results[at]));
        };
      },
      fail: (error) => {
        const waits = !this.closed && isUnavailable(error);
        for (const write of writes.splice(0)) {
          if (write.persistent && waits) writes.push(write);
          else if (write.persistent && this.closed) write.resolve(undefined, undefined);
          else write.reject(error);
        }
        if (writes.length === 0) this.cache.unpin(id);
        if (this.#gathering.get(id) === writes) this.#gathering.delete(id);
        return writes.length > 0;
      },
    };
  }

  #repeated(earlier: Outcome | A2AError): Outcome {
    if (earlier instanceof A2AError) throw earlier;
    if (earlier.task) this.loaded(earlier.task.id, earlier.task);
    return earlier;
  }

  #committed(tx: Transaction, change: Change): TaskRecord {
    const task = committedRecord(tx, change);
    this.cache.written(task, change.events);
    this.watchers.notify(task.id, task, change);
    if (change.appendOnly) return task;
    for (const hooks of tx.hooks) hooks.afterCommit?.(tx);
    this.#schedule(task, change.before);
    return task;
  }

  #schedule(task: TaskRecord, before: TaskRecord | undefined): void {
    const { scheduler } = this.#options;
    const { wakeAt } = task;
    if (needsRunner(task) && !(before && needsRunner(before))) scheduler.enqueue(task);
    if (wakeAt !== undefined && (wakeAt !== before?.wakeAt || wakeAt <= this.now())) scheduler.remind(task, wakeAt);
  }
}

function needsRunner({ readyAt, claimed }: TaskRecord): boolean {
  return readyAt !== undefined && !claimed;
}

function tooManyTasks(max: number): A2AError {
  const message = `You have ${max} unfinished tasks with this agent, which is the limit (quotas.tasks). Wait for one to end, or cancel one.`;
  return new A2AError("RATE_LIMITED", message, { retryAfter: 5000 });
}
