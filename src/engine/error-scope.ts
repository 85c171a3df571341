/** Attributes an uncaught error to the task that caused it, so that the process keeps running. */
import { AsyncLocalStorage } from "node:async_hooks";

/** One call of an agent's `run`, `reply` or `route`. */
export interface ErrorScope {
  /** Called for an unhandled promise rejection. */
  strayRejection(error: unknown): void;
  /** Called for an uncaught exception. */
  strayException(error: unknown): void;
}

export interface AttemptScope {
  label: string;
  over: boolean;
  /** Set by what must be closed when the attempt is over. It aborts then. */
  ending?: AbortController;
}

interface Scope {
  errorScope: ErrorScope;
  /** The step or streamed artifact that the code runs in. */
  attempt?: AttemptScope;
  /** Tracks the timers, sockets and requests that the code starts. */
  outsideWork?: { add(id: number, type: string, resource: object): void };
}

const storage = new AsyncLocalStorage<Scope | undefined>();

export function currentScope(): Scope | undefined {
  return storage.getStore();
}

/** Runs `work` in the scope. Pass `undefined` for Errand's own work, so that its timers keep no task in memory. */
export function inScope<Result>(scope: Scope | undefined, work: () => Result): Result {
  return storage.run(scope, work);
}

/** Calls an agent's hook that belongs to no run. Its errors go to `report`, including later uncaught ones. */
export function callIsolated(hook: () => unknown, report: (error: unknown) => void): Promise<unknown> {
  return inScope({ errorScope: { strayRejection: report, strayException: report } }, async () => hook()).catch(report);
}

function onRejection(error: unknown): void {
  const scope = currentScope();
  if (scope) scope.errorScope.strayRejection(error);
  else if (process.listenerCount("unhandledRejection") === 1) throw error;
}

function onException(error: unknown): void {
  const scope = currentScope();
  if (scope) scope.errorScope.strayException(error);
  else if (process.listenerCount("uncaughtException") === 1) {
    console.error(error);
    process.exit(1);
  }
}

let guards = 0;

/** Keeps an agent's uncaught error from ending the process, until the returned function is called. */
export function guardProcess(): () => void {
  if (guards++ === 0) process.on("unhandledRejection", onRejection).on("uncaughtException", onException);
  return () => {
    if (--guards === 0) process.off("unhandledRejection", onRejection).off("uncaughtException", onException);
  };
}
