import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { Environment } from "../environment.ts";
import type { AttemptScope, ErrorScope } from "../error-scope.ts";
import type { KeptResults } from "../memory/kept-results.ts";
import type { Start } from "../records/journal.ts";
import type { TaskRecord } from "../records/task.ts";
import type { Wait } from "../records/wait.ts";
import type { Transition } from "../transaction.ts";
import type { Calls } from "./calls.ts";
import type { History } from "./history.ts";
import type { Redactor } from "./redactor.ts";

export interface RunOptions {
  /**
   * It only replays, writes nothing, and stops when it has caught up. A "check" judges as a real run would. A "trial"
   * is for a resume, which withholds errors, so it lets the code miss calls.
   */
  dry?: "check" | "trial";
  /** For a dry run of a task that this process has not claimed. */
  unclaimed?: true;
  /** What the previous run was in doubt about, if it asked for this replay. */
  doubted?: string;
  /** An earlier run has waited for the code's I/O to end, and no other branch called the same step. */
  noRace?: true;
}

/** One call of an agent's `run`, from a claim until the task ends, pauses or is handed on. */
export interface Run extends ErrorScope {
  readonly env: Environment;
  readonly agent: PreparedAgent;
  readonly history: History;
  readonly start: Start;
  readonly options: RunOptions;
  /** An earlier run may have done something, even if the journal has nothing of it. */
  readonly isReplay: boolean;
  readonly redactor: Redactor;
  readonly calls: Calls;
  readonly signal: AbortSignal;
  readonly logFields: object;
  /** The task as last committed. */
  readonly task: TaskRecord;
  /** The code has been through all that earlier runs did. */
  readonly caughtUp: boolean;
  readonly stopped: boolean;
  readonly draining: boolean;
  /** The step or streamed artifact of this run that the calling code runs in, if any. */
  readonly attempt: AttemptScope | undefined;
  /** Also counts what streams have sent and not yet recorded. */
  artifactBytes: number;
  /** Set to have the task replayed once more when this run has stopped. */
  again: RunOptions | undefined;

  /** Answers `task.patched`. */
  patched(id: string): boolean;
  /** Writes are committed in order. Resolves when this one is on disk, or when the claim is known to be lost. */
  write(transition: Transition): Promise<void>;
  /** Like `write`. No step begins until it is on disk. */
  writeBeforeSteps(transition: Transition): void;
  /** Like `write`, for a chunk, with no promise. A later `write` is committed after it. */
  append(transition: Transition): void;
  /** Resolves once the operation's open wait is settled. */
  settled(key: string): Promise<Wait>;
  /** For a value that the code awaits and that needs no journal entry. It resolves at the same point on every run. */
  read<Value>(load: () => Promise<Value>): Promise<Value>;
  retryWhileUnavailable<Value>(use: () => Promise<Value>): Promise<Value>;
  /** Like that, for a read whose result may be large. It waits for memory, and keeps it until the run stops. */
  loadLarge: KeptResults["load"];
  /**
   * Stops the run with the transition that `decide` gives, as soon as no step is running. The operation `key` is left
   * as it is, so the promise never resolves.
   */
  windDown(decide: () => Promise<Transition>, key?: string): Promise<never>;
  /** Leaves the operation to the next run. The promise never resolves. */
  leave(key: string | undefined): Promise<never>;
  /** Fails the task for a mistake in the agent's code, whether or not the code catches the error. */
  misused(error: unknown): void;
  /** Ends the run as if its code had thrown the error. The promise never resolves. */
  endWith(error: unknown): Promise<never>;
  fail(error: unknown): void;
}
