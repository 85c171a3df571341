import type { TaskRecord } from "../store/records.ts";

/** What a scheduler calls. Both methods are safe to call for a task that has nothing to do. */
export interface Worker {
  /**
   * Runs the task until it ends, pauses or is handed on. `lost` aborts if the scheduler gives it to someone else.
   * With `spell`, it does nothing unless that is still the task's, so a call that comes late takes nobody's claim.
   */
  run(id: string, lost?: AbortSignal, spell?: number): Promise<void>;
  /** Settles the task's timers and deadlines that are due. */
  tick(id: string): Promise<void>;
}

/**
 * Decides when tasks run. The store's tables are the truth, and `enqueue` and `remind` are only wake-up calls:
 * a scheduler must also find, from its start, the work of calls that a crash swallowed.
 */
export interface Scheduler {
  /** Other processes work on the same tasks. */
  readonly shared?: boolean;
  start(worker: Worker): void;
  /** If a new task could run here at once, calls `run` before it returns, and counts that among the running ones. */
  offer?(id: string, run: () => Promise<void>): void;
  enqueue(id: string, task: Pick<TaskRecord, "agent" | "spell">): void;
  remind(id: string, at: number, task: Pick<TaskRecord, "agent">): void;
  /** Starts nothing more. What runs is the worker's to end. */
  stop(): void;
}
