import type { Cost } from "../protocol/delegation.ts";
import { ErrandError } from "../protocol/errors.ts";
import { type Result, resultOfReply, resultOfTask } from "../protocol/result.ts";
import type { Message, Task } from "../protocol/types.ts";

/** A child task's result, and the cost that it reported. */
export interface ChildResult extends Result {
  cost: Cost;
}

/** The outcome of a delegation, as recorded in the journal. */
export interface ChildReport {
  task?: Task;
  message?: Message;
  delegationId: string;
  cost: Cost;
  /** Let a resume find a child that gave no result. `sent` is true if the message may have reached the agent. */
  childId?: string;
  contextId?: string;
  sent?: boolean;
}

export function resultOf({ task, message, cost }: ChildReport): ChildResult | undefined {
  const result = task ? resultOfTask(task, message) : message && resultOfReply(message);
  return result && { ...result, cost };
}

const reports = new WeakMap<Error, ChildReport>();

/**
 * A child gave no result. `code` says why.
 *
 * @example
 * ```ts
 * try {
 *   await task.delegate("quote", "pricing", "10 boxes");
 * } catch (error) {
 *   if (error instanceof DelegationError) console.log(error.code, error.partial?.text);
 * }
 * ```
 */
export class DelegationError extends ErrandError {
  override name = "DelegationError";
  /** The child's last known state, with its artifacts so far. `undefined` if the child never started. */
  readonly partial: ChildResult | undefined;

  constructor(code: string, message: string, partial?: ChildResult) {
    super(code, message);
    this.partial = partial;
  }
}

export function errorOf(code: string, message: string, report: ChildReport): DelegationError {
  const error = new DelegationError(code, message, resultOf(report));
  reports.set(error, structuredClone(report));
  return error;
}

export function reportOf(error: DelegationError): ChildReport | undefined {
  return reports.get(error);
}
