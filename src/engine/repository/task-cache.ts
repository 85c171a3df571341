import type { LogEvent } from "../records/event.ts";
import { sizeOf } from "../records/event.ts";
import type { TaskRecord } from "../records/task.ts";
import type { NO_CHILDREN, NO_WAITS } from "../transaction.ts";

/** A task with this many waits and children is slow to load, so it stays cached after its last use. */
const LARGE_TASK_ROWS = 50;
const MAX_LARGE_TASKS = 16;
/** A new task's events are kept until they pass either limit. */
const MAX_LOG_EVENTS = 24;
const MAX_LOG_SIZE = 32 * 1024;

interface Entry {
  task?: TaskRecord;
  /** All of its events, so that a short task is answered without a read. */
  log?: LogEvent[];
  logSize: number;
}

/** Caches the tasks that are in use and were last written by this process. A commit detects a stale one. */
export class TaskCache {
  readonly #entries = new Map<string, Entry>();
  readonly #pins = new Map<string, number>();
  /** Written or unpinned since the last sweep. */
  readonly #touched = new Set<string>();
  /** Least recently used first. */
  readonly #large = new Set<string>();

  get(id: string): Readonly<Entry> | undefined {
    return this.#entries.get(id);
  }

  written(task: TaskRecord, events: readonly LogEvent[]): void {
    const entry = this.#entries.get(task.id) ?? { task, log: events[0]?.seq === 1 ? [] : undefined, logSize: 0 };
    entry.task = task;
    if (entry.log) extendLog(entry, entry.log, events);
    this.#entries.set(task.id, entry);
    if (!this.#pins.has(task.id)) this.#touched.add(task.id);
  }

  delete(id: string): void {
    const entry = this.#entries.get(id);
    // Cleared because an old table of the Map may still refer to the entry. See `Bag`.
    if (entry) entry.task = entry.log = undefined;
    this.#entries.delete(id);
    this.#large.delete(id);
  }

  /** Keeps the task until `unpin` has been called as often. */
  pin(id: string): void {
    this.#pins.set(id, (this.#pins.get(id) ?? 0) + 1);
  }

  unpin(id: string): void {
    const count = (this.#pins.get(id) ?? 1) - 1;
    if (count > 0) this.#pins.set(id, count);
    else if (this.#pins.delete(id)) this.#touched.add(id);
  }

  /** Drops the tasks that nothing has pinned. */
  sweep(): void {
    for (const id of this.#touched) {
      const task = this.#entries.get(id)?.task;
      this.#large.delete(id);
      if (!task || this.#pins.has(id)) continue;
      if (task.wakeAt !== undefined && countRows(task) >= LARGE_TASK_ROWS) this.#large.add(id);
      else this.delete(id);
    }
    this.#touched.clear();
    for (const id of this.#large) if (this.#large.size > MAX_LARGE_TASKS) this.delete(id);
  }
}

export function countRows({ waits, children }: TaskRecord): number {
  return (waits as typeof NO_WAITS).byKey.size + (children as typeof NO_CHILDREN).byKey.size;
}

function extendLog(entry: Entry, log: LogEvent[], events: readonly LogEvent[]): void {
  if (log.length + events.length > MAX_LOG_EVENTS) entry.logSize = Infinity;
  for (const event of events) {
    if (entry.logSize > MAX_LOG_SIZE) break;
    const { artifactUpdate, statusUpdate, task } = event.update;
    entry.logSize += sizeOf([
      artifactUpdate?.artifact,
      statusUpdate?.status.message,
      event.answer,
      ...(task?.artifacts ?? []),
    ]);
    log.push(event);
  }
  if (entry.logSize > MAX_LOG_SIZE) entry.log = undefined;
}
