import { AsyncResource } from "node:async_hooks";
import { inScope } from "../error-scope.ts";
import { recordError, restoreError } from "../failures.ts";
import { moveToVersion } from "../transitions/lifecycle.ts";
import { endWait } from "../transitions/waits.ts";
import { type Call, hasChanged } from "./calls.ts";
import { holdForChange, holdForDoubt } from "./holds.ts";
import { describeKey } from "./keys.ts";
import type { OpenOperations } from "./open-operations.ts";
import { Operation, type Plan } from "./operation.ts";
import type { Replay, Result } from "./replay.ts";
import type { Run } from "./run.ts";
import { stashResult } from "./stash.ts";

/** Checks each call against the journal, and executes the operations that have no result there. */
export class Starter {
  readonly #run: Run;
  readonly #operations: OpenOperations<Operation>;
  readonly #replay: Replay;
  readonly #scheduleMove: () => void;
  /** A write that must be on disk before any step begins. */
  #gate: Promise<void> | undefined;

  constructor(run: Run, operations: OpenOperations<Operation>, replay: Replay, scheduleMove: () => void) {
    this.#run = run;
    this.#operations = operations;
    this.#replay = replay;
    this.#scheduleMove = scheduleMove;
  }

  /** Queues the operation, which begins only once the replay has caught up. */
  admit(call: Call, plan: Plan): void {
    const run = this.#run;
    const { key, doubt, record } = call;
    const recorded = this.#replay.recorded(key);
    const expired = recorded && plan.hasExpired?.(recorded);
    if (doubt) {
      // One of the two alike calls may have begun, perhaps under the other's key.
      if (this.#replay.caughtUp && record.unordered) run.calls.begin(call);
      void run.windDown(() => holdForDoubt(run, call));
    } else if (record.unordered && !run.stopped) {
      const warning = "Timing may have decided the order of two operations of one name, so a replay will hold the task";
      run.redactor.log.warn({ ...run.logFields, operation: describeKey(key) }, `${warning}. Give each step an input`);
    }
    const isFixed = (): boolean | undefined =>
      recorded ? !expired && !(recorded.error && plan.errorsStand) : plan.isUnderWay?.(key);
    if (hasChanged(call) && isFixed()) void run.windDown(() => holdForChange(run, call, plan));
    if (!recorded) {
      // It begins later, and still in the AsyncLocalStorage context of its own branch.
      this.#operations.defer({
        operation: new Operation(run, call, plan),
        context: new AsyncResource("ErrandOperation"),
      });
    } else if (expired && !run.options.dry) {
      this.#operations.expired.set(key, new Operation(run, call, plan));
    }
    this.#scheduleMove();
  }

  waitFor(written: Promise<void>): void {
    const gate = written.then(
      () => {
        if (this.#gate === gate) this.#gate = undefined;
      },
      (error: unknown) => this.#run.fail(error),
    );
    this.#gate = gate;
  }

  beginDeferred(): void {
    const run = this.#run;
    const { version } = run.agent;
    if (run.task.agentVersion !== version) run.writeBeforeSteps((tx) => moveToVersion(tx, version));
    const batch = this.#operations.takeDeferred(run.history);
    for (const { operation } of batch) run.calls.begin(operation.call);
    // After an error, a resume must know of every step that may have been the code's reaction to it.
    const logsFirst = ({ call, plan }: Operation): boolean =>
      plan.runsCode === true &&
      call.logged?.position === undefined &&
      (this.#replay.sawError || run.calls.couldBeMistaken(call));
    const logged = batch.find(({ operation }) => logsFirst(operation))?.operation.write(() => {});
    for (const { operation, context } of batch) {
      // Writes are committed in order, so the later one covers the gate.
      const after = logsFirst(operation) ? logged : operation.plan.runsCode && this.#gate;
      context.runInAsyncScope(() => void inScope({ errorScope: run }, () => this.#begin(operation, after)));
    }
  }

  /** Runs an expired operation again during the replay. Its recorded result is kept. */
  async renew(operation: Operation): Promise<void> {
    const operations = this.#operations;
    const { key } = operation;
    operations.begin(key);
    const { error } = await this.#resultOf(operation);
    if (error) return this.#run.fail(restoreError(error));
    await operation.write((tx) => endWait(tx, key));
    operations.end(key);
    operations.expired.delete(key);
    this.#scheduleMove();
  }

  async #begin(operation: Operation, after: Promise<void> | undefined): Promise<void> {
    const run = this.#run;
    const { key, call } = operation;
    this.#operations.begin(key);
    if (after) await after;
    if (run.stopped) return;
    const result = run.redactor.withoutLinks(await this.#resultOf(operation));
    const stashing = stashResult(run, operation.resultJson);
    try {
      await operation.record(result, stashing && (await stashing));
    } catch (error) {
      return run.fail(error);
    }
    this.#operations.end(key);
    run.calls.close(call);
    // The code gets a copy of its own, just as a replay would. A step has made one already.
    this.#replay.add(operation.plan.runsCode && !result.error ? result : JSON.parse(JSON.stringify(result)));
    this.#scheduleMove();
  }

  #resultOf(operation: Operation): Promise<Result> {
    const { key, plan } = operation;
    const copied = this.#run.history.unplaced.get(key);
    if (copied) return Promise.resolve({ key, value: copied.value, error: copied.error });
    return plan.live(operation).then(
      (value) => ({ key, value }),
      (error: unknown) => ({ key, error: this.#run.redactor.mask(recordError(error)) }),
    );
  }
}
