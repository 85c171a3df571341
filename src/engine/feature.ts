import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { TaskContext } from "../agent/task-context.ts";
import type { Notice } from "../agent/waiting.ts";
import type { Question } from "./records/wait.ts";
import type { Operation, Plan } from "./run/operation.ts";
import type { Run } from "./run/run.ts";
import type { TransactionHooks, Transition } from "./transaction.ts";

/**
 * Checks an operation's arguments and returns its plan. It also runs on a replay. `what` names the operation in error
 * messages, as in `The step "pay"`.
 */
export type Prepare = (what: string) => Plan;

/**
 * The tools that a feature builds operations with. An operation resolves to its recorded result, or runs its plan if
 * there is none.
 */
export interface OperationTools {
  run: Run;
  /** `method` is the name of the `task` method, if it differs from `kind`. */
  perform<Value>(kind: string, name: string, prepare: Prepare, method?: string): Promise<Value>;
  performUnnamed<Value>(kind: string, prepare: Prepare): Promise<Value>;
  /** Runs an argument check. A failed check fails the task, even if the agent's code catches the error. */
  checked<Value>(check: () => Value): Value;
}

/** A step's limits, checked. */
export interface Limited {
  concurrency?: { key: string; max: number };
  rate?: { key: string; max: number; per: number };
}

export type Notify = (notice: Notice) => unknown;

/** How a feature plugs into the engine. */
export interface Feature extends TransactionHooks {
  /** Returns the methods that the feature adds to the `task` argument of `run`. */
  operations?(tools: OperationTools): Partial<TaskContext>;
  /** Resolves when the step may begin an attempt within its limits. It has made `attempts` before. */
  acquire?(operation: Operation, limits: Limited, attempts: number): Promise<void>;
  /** Calls a question's `notify`, whose notice is due. Resolves to the transition that records how that went. */
  sendNotice?(operation: Operation, question: Question, notify: Notify | undefined): Promise<Transition>;
  /** Runs an agent that has no `run` function. Returns `undefined` if this feature does not handle the agent. */
  run?(agent: PreparedAgent, tools: OperationTools): Promise<void> | undefined;
}
