import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Scan, ScanContext } from "../agent/scan.ts";
import type { Caller } from "../protocol/caller.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Part } from "../protocol/types.ts";
import type { Telemetry } from "../telemetry/telemetry.ts";
import type { TaskRepository } from "./repository/task-repository.ts";
import type { ShutdownHooks } from "./shutdown-hooks.ts";

/** Keeps a text in the file store, and resolves to the file's id, or to `undefined` if it could not. */
export type Stash = (text: string, caller: Caller) => Promise<string | undefined>;

/** The dependencies and settings that all parts of the engine share. */
export interface Environment extends Telemetry {
  /** Keyed by agent id. */
  agents: ReadonlyMap<string, PreparedAgent>;
  tasks: TaskRepository;
  limits: Limits;
  /** A task stays in memory for a timer that is due within this many milliseconds, which saves a replay. */
  linger: number;
  /** A step's error is recorded after this many milliseconds, in case a shutdown signal caused it. */
  signalDelay: number;
  /** Runs with a long journal may stay in memory while they are paused. */
  keepsRunsWarm: boolean;
  scan?: (parts: Part[], context: Omit<ScanContext, "open">) => ReturnType<Scan>;
  stash?: Stash;
  shutdownHooks: ShutdownHooks;
}
