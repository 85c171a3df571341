import type { TaskRecord } from "./records/task.ts";

/** What a scheduler calls. Both methods are safe to call for a task that has nothing to do. */
export interface TaskWorker {
  /**
   * Runs the task until it ends, pauses or is handed on. With `epoch`, it does nothing if the task's epoch has changed,
   * so a late call cannot take another runner's claim. `lost` stops the run as a crash would.
   */
  run(id: string, options?: { epoch?: number; lost?: AbortSignal }): Promise<void>;
  /** Settles the task's timers and deadlines that are due. */
  tick(id: string): Promise<void>;
}

export type Scheduled = Pick<TaskRecord, "id" | "agent" | "agentVersion" | "epoch" | "caller" | "waits">;

/** `version` is the key under which the store has it. */
export interface AgentVersion {
  agent: string;
  version: string;
}

/**
 * Decides when tasks run. The store is the source of truth, and `enqueue` and `remind` are only hints: a scheduler must
 * also find the work whose hints were lost in a crash.
 */
export interface Scheduler {
  /** The id that this process puts in its claims, if other processes share the store. */
  readonly replicaId?: string;
  /** If other processes share the store: whether tasks of this version run here, and the versions that they serve. */
  takes?(version: AgentVersion): boolean;
  versionsElsewhere?(): AgentVersion[];
  /** If other processes share the store: whether this one has the version of the agent that was deployed last. */
  hasLatest?(agent: string): Promise<boolean>;
  start(worker: TaskWorker): void;
  /** If a new task can run here at once, calls `run` synchronously and counts it as running. */
  offer?(task: Scheduled, run: () => Promise<void>): void;
  enqueue(task: Scheduled): void;
  remind(task: Scheduled, at: number): void;
  /** Stops starting tasks. The worker stops the ones that are running. */
  stop(): void;
}
