import { setMaxListeners } from "node:events";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import { describeError } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { Environment } from "../environment.ts";
import type { AttemptScope } from "../error-scope.ts";
import { currentScope, inScope } from "../error-scope.ts";
import { traceOf } from "../error-trace.ts";
import { endingFor, recordError, whyEnded } from "../failures.ts";
import type { Reservation } from "../memory/budget.ts";
import { noMemory } from "../memory/budget.ts";
import { KeptResults } from "../memory/kept-results.ts";
import { retryWhileUnavailable } from "../outages.ts";
import type { Start } from "../records/journal.ts";
import { CALLS_KEY } from "../records/journal.ts";
import type { TaskRecord } from "../records/task.ts";
import { isNewer } from "../records/task.ts";
import type { Wait } from "../records/wait.ts";
import { countRows } from "../repository/task-cache.ts";
import type { Transition } from "../transaction.ts";
import { finish, handOn, holdsClaim, park } from "../transitions/lifecycle.ts";
import { Branches, type Burst, untracked } from "./branches.ts";
import { Calls } from "./calls.ts";
import type { History } from "./history.ts";
import { holdForMismatch } from "./holds.ts";
import { describeKey } from "./keys.ts";
import { OpenOperations } from "./open-operations.ts";
import type { Operation, Plan } from "./operation.ts";
import { Patches } from "./patches.ts";
import { Reads } from "./reads.ts";
import { Redactor } from "./redactor.ts";
import { outcomeOf, Replay, type Result } from "./replay.ts";
import { requestOf } from "./requests.ts";
import type { Run, RunOptions } from "./run.ts";
import { Stall } from "./stall.ts";
import { Starter } from "./starter.ts";
import { StoredValues } from "./stored-values.ts";

/** A run with fewer journal entries and rows is cheap to replay, so it is not kept in memory. */
const MIN_WARM_SIZE = 50;

type Ending = { complete: Transition } | { error: unknown };

/**
 * Drives one run: it gives the code one result at a time, and then advances the run, which is called a move. When it
 * stops, the code's promises stay pending, and are garbage collected with it.
 */
export class RunLoop implements Run {
  readonly env: Environment;
  readonly agent: PreparedAgent;
  readonly history: History;
  readonly start: Start;
  readonly options: RunOptions;
  readonly isReplay: boolean;
  readonly redactor: Redactor;
  readonly calls: Calls;
  readonly operations = new OpenOperations<Operation>();
  task: TaskRecord;
  artifactBytes: number;
  stopped = false;
  draining = false;
  again: RunOptions | undefined;
  /** The last transition of a dry run. */
  unwritten: Transition | undefined;

  readonly #replay: Replay;
  readonly #branches = new Branches();
  readonly #storedValues = new StoredValues(this);
  readonly #stall: Stall;
  readonly #starter: Starter;
  readonly #reads = new Reads(() => this.#scheduleMove());
  /** Starts the code. Cleared once it has been called. */
  #launch: (() => void) | undefined;
  #burst: Burst = { earliest: 0, outside: false };
  #kept: KeptResults | undefined;
  #patches: Patches | undefined;
  #ending: Ending | undefined;
  /** What to do once no step is running. Until then the code gets no result, and nothing begins. */
  #windDown: (() => Promise<Transition>) | undefined;
  #epoch: number;
  #unwritten = 0;
  #abandoned = false;
  #suspended = false;
  #parked = false;

  #abort: AbortController | undefined;
  #scheduled = false;
  readonly #written = (): void => void this.#unwritten--;
  readonly #failed = (error: unknown): void => this.fail(error);
  #done: (written?: Promise<void>) => void = () => {};

  constructor(env: Environment, agent: PreparedAgent, task: TaskRecord, history: History, options: RunOptions = {}) {
    this.env = env;
    // A copy, because a redefinition changes the agent in place.
    this.agent = { ...agent };
    this.task = task;
    this.history = history;
    this.start = history.start;
    this.options = options;
    this.redactor = new Redactor(env, { agent: task.agent, caller: task.caller, taskId: task.id });
    this.artifactBytes = task.artifactBytes;
    this.#epoch = task.epoch;
    const waits = task.waits.all().map(([key]) => key);
    const isCopy = history.resumptions.length > 0 || history.start.rerun !== undefined;
    this.isReplay = task.epoch > 1 || options.dry === "check" || isCopy || options.doubted !== undefined;
    this.#replay = new Replay(history, waits);
    this.calls = new Calls(history, waits, this.isReplay);
    this.#starter = new Starter(this, this.operations, this.#replay, () => this.#scheduleMove());
    this.#stall = new Stall(this, this.#replay, this.#branches, () => this.#scheduleMove());
  }

  get signal(): AbortSignal {
    if (!this.#abort) {
      this.#abort = new AbortController();
      setMaxListeners(0, this.#abort.signal);
    }
    return this.#abort.signal;
  }

  get caughtUp(): boolean {
    return this.#replay.caughtUp;
  }

  get logFields(): object {
    return idsOf(this.task);
  }

  /** The keys of the running steps and streams, or `undefined` while the run itself has work to do. */
  get awaited(): string[] | undefined {
    const moving = this.#scheduled || this.#reads.pending || this.#stall.watching || this.#unwritten > 0;
    return this.stopped || moving ? undefined : this.operations.running;
  }

  /** For a trial that has ended: how many logged calls the code did not make, or `Infinity` if it did not catch up. */
  get missedCalls(): number {
    return this.#replay.caughtUp && !this.#windDown ? this.calls.unclaimed : Infinity;
  }

  /** It has paused the task, and is still in memory with its code waiting. */
  get isSuspended(): boolean {
    return this.#suspended;
  }

  canContinue(claimed: TaskRecord): boolean {
    return this.#suspended && claimed.epoch === this.#epoch + 1;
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
      this.#epoch = claimed.epoch;
      this.stopped = this.#suspended = this.#parked = false;
    } else {
      this.#launch = () =>
        void inScope({ errorScope: this, outsideWork: this.#stall.outsideWork }, code).then(
          (complete) => this.#end({ complete }),
          (error: unknown) => this.#end({ error }),
        );
    }
    const unwatch = this.options.unclaimed ? undefined : this.env.tasks.watch(claimed, (task) => this.#observe(task));
    try {
      this.#scheduleMove();
      await done;
    } finally {
      unwatch?.();
      this.#stall.close();
    }
  }

  /** Gives up a suspended run. The task is then replayed when it wakes. */
  discard(): void {
    if (this.#suspended) this.#branches.close();
    this.#suspended = false;
  }

  /** Resolves to the operation's recorded result, doing it first if there is none. */
  async perform(kind: string, name: string, plan: Plan): Promise<Json | undefined> {
    const call = this.calls.identify(requestOf(this, kind, name, plan), this.#branches.call(), this.#replay.position);
    if (this.#parked) {
      const late = "An operation came after its task had paused, and must wait until it wakes";
      this.#logError(`${late}. Await only operations in run`, { operation: describeKey(call.key) });
    }
    if (!this.caughtUp && this.calls.unexpected.at(-1) === call) call.given = plan;
    this.#patches?.observe(call);
    plan.onKey?.(call.key);
    const result = this.#replay.await(call.key);
    untracked(() => this.#starter.admit(call, plan));
    return outcomeOf(this.redactor.withLinks(await result));
  }

  patched(id: string): boolean {
    this.#patches ??= new Patches(this, this.#replay);
    return this.#patches.answer(id, this.#branches.here());
  }

  get attempt(): AttemptScope | undefined {
    const scope = currentScope();
    return scope?.errorScope === this ? scope.attempt : undefined;
  }

  write(transition: Transition): Promise<void> {
    const fenced = this.#fenced(transition);
    return fenced ? untracked(() => this.env.tasks.write(this.task.id, fenced, this.#written)) : Promise.resolve();
  }

  writeBeforeSteps(transition: Transition): void {
    untracked(() => this.#starter.waitFor(this.write(transition)));
  }

  append(transition: Transition): void {
    const fenced = this.#fenced(transition);
    if (fenced) untracked(() => this.env.tasks.append(this.task.id, fenced, this.#written, this.#failed));
  }

  settled(key: string): Promise<Wait> {
    this.#scheduleMove();
    return this.operations.wait(key);
  }

  retryWhileUnavailable<Value>(use: () => Promise<Value>): Promise<Value> {
    return retryWhileUnavailable(use, () => this.stopped);
  }

  loadLarge<Value>(load: (memory: Pick<Reservation, "add">) => Promise<Value>): Promise<Value> {
    if (this.stopped) return load({ add() {} });
    this.#kept ??= new KeptResults(this.task.caller);
    const kept = this.#kept;
    return this.retryWhileUnavailable(() => (this.stopped ? Promise.reject(noMemory()) : kept.load(load)));
  }

  read<Value>(load: () => Promise<Value>): Promise<Value> {
    this.discard();
    if (this.stopped) return this.retryWhileUnavailable(load);
    const { burst } = this.#branches.here();
    const apart = (): Promise<Value> => inScope({ errorScope: this }, () => this.retryWhileUnavailable(load));
    return new Promise((resolve, reject) => untracked(() => this.#reads.add(burst, apart, resolve, reject)));
  }

  windDown(decide: () => Promise<Transition>, key?: string): Promise<never> {
    this.#windDown ??= decide;
    return this.leave(key);
  }

  leave(key: string | undefined): Promise<never> {
    if (key !== undefined) this.operations.end(key);
    this.#scheduleMove();
    return new Promise(() => {});
  }

  misused(error: unknown): void {
    untracked(() => {
      if (this.#replay.caughtUp) this.fail(error);
      else this.#windDown ??= () => holdForMismatch(this, this.#replay.stall, { error });
      this.#scheduleMove();
    });
  }

  endWith(error: unknown): Promise<never> {
    untracked(() => this.#end({ error }));
    return new Promise(() => {});
  }

  fail(error: unknown): void {
    if (this.stopped) return;
    const { state, ...details } = this.redactor.mask(endingFor(error, this.redactor.log, this.logFields));
    const trace = state === "TASK_STATE_FAILED" ? traceOf(error, (text) => this.redactor.mask(text)) : undefined;
    const last: Transition = (tx) => {
      if (trace) tx.audit({ kind: "threw", trace });
      finish(tx, state, details);
    };
    this.#stop(last, new ErrandError("ENDED", "The task has ended."));
  }

  /** Begins nothing new, and hands the task on as soon as no step is running. */
  drain(): void {
    this.draining = true;
    this.#scheduleMove();
  }

  handOn(): void {
    const reason = new ErrandError("HANDED_ON", "The server is shutting down; the task goes on in the next one.");
    this.#stop(handOn, reason);
  }

  /** Stops and writes nothing more, as a crash would. */
  abandon(): void {
    this.#abandoned = true;
    this.discard();
    this.#stop(undefined, new ErrandError("HANDED_ON", "Another runner has taken over the task."));
  }

  strayRejection(error: unknown): void {
    // An operation that was aborted by the task's end is not the agent's fault.
    if (this.#abort?.signal.aborted && error instanceof ErrandError) return;
    this.#logError("The agent left a rejected promise behind", { error: describeError(error) });
  }

  /** Code that waits for the failed callback would wait forever, so the task fails. */
  strayException(error: unknown): void {
    this.discard();
    if (this.stopped) this.#logError("The agent threw after its run had ended", { error: describeError(error) });
    else if (this.draining) this.handOn();
    else this.fail(error);
  }

  /** Wraps the transition to apply only while this run holds the claim. Returns nothing if the run may not write. */
  #fenced(transition: Transition): Transition | undefined {
    this.discard();
    if (this.stopped || this.options.dry) return undefined;
    const epoch = this.#epoch;
    this.#unwritten++;
    return (tx) => !this.#abandoned && holdsClaim(tx.current, epoch) && transition(tx);
  }

  #logError(message: string, fields: object): void {
    this.redactor.log.error({ ...this.logFields, ...fields }, message);
  }

  /** `task` is undefined if it was erased. */
  #observe(task: TaskRecord | undefined): void {
    if (this.stopped || (task && !isNewer(task, this.task))) return;
    this.task = task ?? this.task;
    if (task && holdsClaim(task, this.#epoch)) {
      if (this.operations.waiting) this.#scheduleMove();
    } else if (task && task.finishedAt === undefined) {
      this.#stop(undefined, new ErrandError("HANDED_ON", "Another runner has taken over the task."));
    } else {
      const reason = whyEnded(task);
      this.#stop(undefined, reason);
      // There will be no replay, so this is the only chance for the code's `finally` blocks.
      this.#replay.failAll(recordError(reason));
      this.#reads.failAll(reason);
    }
  }

  #end(ending: Ending): void {
    this.#ending ??= ending;
    this.#scheduleMove();
  }

  /** Schedules a move as two callbacks. The first resumes the code, whose microtasks all run before the second. */
  #scheduleMove(): void {
    // Code that runs while its task is paused, as after its own timer, no longer matches a replay.
    this.discard();
    if (this.stopped || this.#scheduled) return;
    this.#scheduled = true;
    let resumed = false;
    inScope(undefined, () => {
      setImmediate(() => {
        resumed = !this.stopped && this.#resumeCode();
      });
      setImmediate(() => {
        this.#branches.closeWindow();
        this.#scheduled = false;
        if (!this.stopped && this.#advance(resumed)) this.#scheduleMove();
      });
    });
  }

  /** Starts the code, or gives it the next value that it awaits. Returns whether it did either. */
  #resumeCode(): boolean {
    const launch = this.#launch;
    this.#launch = undefined;
    const read = launch ? { burst: this.#burst, settle: launch } : this.#reads.take();
    if (read) this.#branches.openWindow(read.burst, read.settle);
    const next = read || this.#reads.pending ? undefined : this.#deliverable();
    if (!next) return read !== undefined;
    const result = this.#storedValues.complete(next);
    if (!result) {
      // As a read, it keeps the run from moving on meanwhile.
      this.#reads.add(
        this.#burst,
        () => this.#storedValues.load(next),
        () => {},
        (error) => this.#giveUp(error),
      );
      return false;
    }
    this.#burst = { earliest: this.#replay.position + 1, outside: false };
    this.#branches.openWindow(this.#burst, () => this.#replay.deliver(result));
    return true;
  }

  /** The store has failed, and not the agent, so the error goes to the scheduler. */
  #giveUp(error: unknown): void {
    if (this.stopped) return;
    this.#done(Promise.reject(error));
    this.abandon();
  }

  #deliverable(): Result | undefined {
    const next = this.#windDown ? undefined : this.#replay.next;
    return next && !this.operations.expired.has(next.key) ? next : undefined;
  }

  /** Decides what the run does next, after the code has run. Returns whether another move may follow. */
  #advance(resumed: boolean): boolean {
    if (this.#reads.pending) return this.#reads.ready;
    this.#replay.skipRetried();
    const { operations } = this;
    const { caughtUp } = this.#replay;
    if (resumed || caughtUp) this.#stall.reset();
    if (caughtUp) this.#patches?.holdIfUnproven();
    if (caughtUp && !this.#windDown) this.#stall.goLive();
    if (this.#windDown) return this.#finishWindingDown(this.#windDown);
    if (caughtUp && this.options.dry) this.#stop(undefined);
    // An operation that is called while the code fails, such as a limiter's next job, would only be aborted.
    if (caughtUp && this.#ending && "error" in this.#ending)
      operations.dropDeferred(({ kind }) => kind !== "artifact" && kind !== "file");
    if (caughtUp && operations.canBegin && !this.draining && !this.stopped) this.#starter.beginDeferred();
    // An operation may find as it begins that the task must be held.
    if (this.#windDown || this.#deliverable()) return true;

    const ending = caughtUp && !operations.hasDeferred ? this.#ending : undefined;
    const expired = operations.expired.get(this.#replay.next?.key ?? "");
    if (ending && "complete" in ending) {
      this.#stop(ending.complete, operations.busy ? new ErrandError("ENDED", "The task has ended.") : undefined);
    } else if (this.draining) {
      // The shutdown may have caused the code's error, so the next run decides.
      if (!operations.busy) this.handOn();
    } else if (ending) {
      this.fail(ending.error);
    } else if (!caughtUp && !expired) {
      return this.#stall.judge(this.#ending && ("error" in this.#ending ? this.#ending : {}));
    } else if (expired && !operations.isOpen(expired.key)) {
      void inScope({ errorScope: this }, () => this.#starter.renew(expired));
    } else if (operations.settleDue(this.task.waits)) {
      return true;
    } else if (!operations.busy && operations.waiting && !this.#lingers()) {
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

  #lingers(): boolean {
    const { waits, wakeAt = Infinity } = this.task;
    return wakeAt - this.env.tasks.now() < this.env.linger && waits.tagged("not a timer", 1).length === 0;
  }

  /** `only` is the key of the one wait that the replay has reached, if it has not caught up. */
  #park(only: string | undefined): void {
    const isLong = this.task.journalLength + countRows(this.task) >= MIN_WARM_SIZE;
    const suspends = this.env.keepsRunsWarm && only === undefined && isLong;
    this.#parked = true;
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
    if (this.options.dry) this.unwritten = last;
    this.stopped = true;
    this.#kept?.release();
    this.#suspended = suspends;
    if (!suspends) this.#branches.close();
    this.#done(written);
    // In the run's scope, because the signal's listeners are the agent's code.
    if (abortReason) inScope({ errorScope: this }, () => this.signal && this.#abort?.abort(abortReason));
  }
}
