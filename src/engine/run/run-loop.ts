import type { Json } from "../../protocol/json.ts";
import { inScope } from "../error-scope.ts";
import { recordError, whyEnded } from "../failures.ts";
import { CALLS_KEY } from "../records/journal.ts";
import type { TaskRecord } from "../records/task.ts";
import { isNewer } from "../records/task.ts";
import { countRows } from "../repository/task-cache.ts";
import type { Transition } from "../transaction.ts";
import { handOn, holdsClaim, park } from "../transitions/lifecycle.ts";
import { failureOf, shuttingDown, takenOver, taskEnded } from "./endings.ts";
import type { Result } from "./replay.ts";

import { RunBase } from "./run-base.ts";

/** A run with fewer journal entries and rows is cheap to replay, so it is not kept in memory. */
const MIN_WARM_SIZE = 50;

/**
 * Drives one run: it gives the code one result at a time, and then advances the run, which is called a move. When it
 * stops, the code's promises stay pending, and are garbage collected with it.
 */
export class RunLoop extends RunBase {
  /** What a dry run would have written last. */
  lastTransition: Transition | undefined;
  #suspended = false;
  #scheduled = false;
  #done: (written?: Promise<void>) => void = () => {};

  /** The keys of the running steps and streams, or `undefined` while the run itself has work to do. */
  get awaited(): string[] | undefined {
    const moving = this.#scheduled || this.feeder.reads.pending || this.stall.watching || this.writer.busy;
    return this.stopped || moving ? undefined : this.operations.running;
  }

  /** For a trial that has ended: how many logged calls the code did not make, or `Infinity` if it did not catch up. */
  get missedCalls(): number {
    return this.replay.caughtUp && !this.afterSteps ? this.calls.unclaimed : Infinity;
  }

  /** It has paused the task, and is still in memory with its code waiting. */
  get isSuspended(): boolean {
    return this.#suspended;
  }

  canContinue(claimed: TaskRecord): boolean {
    return this.#suspended && claimed.epoch === this.writer.epoch + 1;
  }

  /**
   * Runs `code`, which resolves to the task's last transition. A suspended run continues where it was. Resolves when
   * the claim has been released.
   */
  async execute(claimed: TaskRecord, code: () => Promise<Transition>): Promise<void> {
    const done = new Promise<void>((resolve) => {
      this.#done = resolve;
    });
    if (this.#suspended) {
      this.task = claimed;
      this.artifactBytes = Math.max(this.artifactBytes, claimed.artifactBytes);
      this.writer.epoch = claimed.epoch;
      this.stopped = this.#suspended = this.parked = false;
    } else {
      const scope = { errorScope: this, outsideWork: this.stall.outsideWork };
      this.feeder.startWith(
        () =>
          void inScope(scope, code).then(
            (complete) => this.end({ complete }),
            (error: unknown) => this.end({ error }),
          ),
      );
    }
    const unwatch = this.options.unclaimed ? undefined : this.env.tasks.watch(claimed, (task) => this.#observe(task));
    try {
      this.scheduleMove();
      await done;
    } finally {
      unwatch?.();
      this.stall.close();
    }
  }

  /** Gives up a suspended run. The task is then replayed when it wakes. */
  discard(): void {
    if (this.#suspended) this.branches.close();
    this.#suspended = false;
  }

  fail(error: unknown): void {
    if (!this.stopped) this.#stop(failureOf(this, error), taskEnded());
  }

  /** Begins nothing new, and hands the task on as soon as no step is running. */
  drain(): void {
    this.draining = true;
    this.scheduleMove();
  }

  handOn(): void {
    this.#stop(handOn, shuttingDown());
  }

  /** Stops and writes nothing more, as a crash would. */
  abandon(): void {
    this.writer.abandon();
    this.discard();
    this.#stop(undefined, takenOver());
  }

  /** `task` is undefined if it was erased. */
  #observe(task: TaskRecord | undefined): void {
    if (this.stopped || (task && !isNewer(task, this.task))) return;
    this.task = task ?? this.task;
    if (task && holdsClaim(task, this.writer.epoch)) {
      if (this.operations.waiting) this.scheduleMove();
    } else if (task && task.finishedAt === undefined) {
      this.#stop(undefined, takenOver());
    } else {
      const reason = whyEnded(task);
      this.#stop(undefined, reason);
      // There will be no replay, so this is the only chance for the code's `finally` blocks.
      this.replay.failAll(recordError(reason));
      this.feeder.reads.failAll(reason);
    }
  }

  /** Schedules a move as two callbacks. The first resumes the code, whose microtasks all run before the second. */
  protected scheduleMove(): void {
    // Code that runs while its task is paused, as after its own timer, no longer matches a replay.
    this.discard();
    if (this.stopped || this.#scheduled) return;
    this.#scheduled = true;
    let resumed = false;
    inScope(undefined, () => {
      setImmediate(() => {
        resumed = !this.stopped && this.feeder.feed();
      });
      setImmediate(() => {
        this.branches.closeWindow();
        this.#scheduled = false;
        if (!this.stopped && this.#advance(resumed)) this.scheduleMove();
      });
    });
  }

  /** The store has failed, and not the agent, so the error goes to the scheduler. */
  protected giveUp(error: unknown): void {
    if (this.stopped) return;
    this.#done(Promise.reject(error));
    this.abandon();
  }

  protected deliverable(): Result | undefined {
    const next = this.afterSteps ? undefined : this.replay.next;
    return next && !this.operations.expired.has(next.key) ? next : undefined;
  }

  /** Decides what the run does next, after the code has run. Returns whether another move may follow. */
  #advance(resumed: boolean): boolean {
    if (this.feeder.reads.pending) return this.feeder.reads.ready;
    this.replay.skipRetried();
    const { operations } = this;
    const { caughtUp } = this.replay;
    if (resumed || caughtUp) this.stall.reset();
    if (caughtUp) this.patches?.holdIfUnproven();
    if (caughtUp && !this.afterSteps) this.stall.goLive();
    if (this.afterSteps) return this.#finishWindingDown(this.afterSteps);
    if (caughtUp && this.options.dry) this.#stop(undefined);
    // An operation that is called while the code fails, such as a limiter's next job, would only be aborted.
    if (caughtUp && this.ending && "error" in this.ending)
      operations.dropDeferred(({ kind }) => kind !== "artifact" && kind !== "file");
    if (caughtUp && operations.canBegin && !this.draining && !this.stopped) this.starter.beginDeferred();
    // An operation may find as it begins that the task must be held.
    if (this.afterSteps || this.deliverable()) return true;

    const ending = caughtUp && !operations.hasDeferred ? this.ending : undefined;
    const expired = operations.expired.get(this.replay.next?.key ?? "");
    if (ending && "complete" in ending) {
      this.#stop(ending.complete, operations.busy ? taskEnded() : undefined);
    } else if (this.draining) {
      // The shutdown may have caused the code's error, so the next run decides.
      if (!operations.busy) this.handOn();
    } else if (ending) {
      this.fail(ending.error);
    } else if (!caughtUp && !expired) {
      return this.stall.judge(this.ending && ("error" in this.ending ? this.ending : {}));
    } else if (expired && !operations.isOpen(expired.key)) {
      void inScope({ errorScope: this }, () => this.starter.renew(expired));
    } else if (operations.settleDue(this.task.waits)) {
      return true;
    } else if (!operations.busy && operations.waiting && !this.#isDueSoon()) {
      this.#park(expired?.key);
    }
    return false;
  }

  #finishWindingDown(decide: () => Promise<Transition>): false {
    if (this.options.dry === "trial") this.#stop(undefined);
    if (this.stopped || this.operations.busy) return false;
    // A placeholder operation keeps the run busy, so that `decide` is called only once.
    this.operations.begin("");
    inScope({ errorScope: this }, decide).then(
      (last) => this.#stop(last),
      (error: unknown) => this.fail(error),
    );
    return false;
  }

  /** Whether it waits only for timers, of which one is so near that a replay would cost more. */
  #isDueSoon(): boolean {
    const { waits, wakeAt = Infinity } = this.task;
    return wakeAt - this.env.tasks.now() < this.env.linger && waits.tagged("not a timer", 1).length === 0;
  }

  /** `only` is the key of the one wait that the replay has reached, if it has not caught up. */
  #park(only: string | undefined): void {
    const isLong = this.task.journalLength + countRows(this.task) >= MIN_WARM_SIZE;
    const suspends = this.env.keepsRunsWarm && only === undefined && isLong;
    this.parked = true;
    this.#stop((tx) => park(tx, only), undefined, suspends);
  }

  #stop(last: Transition | undefined, abortReason?: Error, suspends = false): void {
    if (this.stopped) return;
    // The next run, or a resume, must know which operations were interrupted.
    const calls = this.calls.takeRecords();
    const written =
      last &&
      this.write((tx) => {
        if (calls) tx.record({ key: CALLS_KEY, value: calls as Json });
        last(tx);
      });
    if (this.options.dry) this.lastTransition = last;
    this.stopped = true;
    this.keptResults?.release();
    this.#suspended = suspends;
    if (!suspends) this.branches.close();
    this.#done(written);
    if (abortReason) this.abort(abortReason);
  }
}
