import { setMaxListeners } from "node:events";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import { describeError } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { Environment } from "../environment.ts";
import type { AttemptScope } from "../error-scope.ts";
import { currentScope, inScope } from "../error-scope.ts";
import type { Reservation } from "../memory/budget.ts";
import { noMemory } from "../memory/budget.ts";
import { KeptResults } from "../memory/kept-results.ts";
import { retryWhileUnavailable } from "../outages.ts";
import type { Start } from "../records/journal.ts";
import type { TaskRecord } from "../records/task.ts";
import type { Wait } from "../records/wait.ts";
import type { Transition } from "../transaction.ts";
import { Branches, untracked } from "./branches.ts";
import { Calls } from "./calls.ts";
import { ClaimWriter } from "./claim-writer.ts";
import { Feeder } from "./feeder.ts";
import type { History } from "./history.ts";
import { holdForMismatch } from "./holds.ts";
import { describeKey } from "./keys.ts";
import { OpenOperations } from "./open-operations.ts";
import type { Operation, Plan } from "./operation.ts";
import { Patches } from "./patches.ts";
import { Redactor } from "./redactor.ts";
import { outcomeOf, Replay, type Result } from "./replay.ts";
import { requestOf } from "./requests.ts";
import type { Run, RunOptions } from "./run.ts";
import { Stall } from "./stall.ts";
import { Starter } from "./starter.ts";

/** The agent's code has returned, or has thrown. */
type Ending = { complete: Transition } | { error: unknown };

/** The parts of a run, and the methods that operations call on it. `RunLoop` adds the loop that advances it. */
export abstract class RunBase implements Run {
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

  protected readonly replay: Replay;
  protected readonly branches = new Branches();
  protected readonly stall: Stall;
  protected readonly starter: Starter;
  protected readonly feeder: Feeder;
  protected readonly writer: ClaimWriter;
  protected keptResults: KeptResults | undefined;
  protected patches: Patches | undefined;
  protected ending: Ending | undefined;
  /** What to do once no step is running. Until then the code gets no result, and nothing begins. */
  protected afterSteps: (() => Promise<Transition>) | undefined;
  protected parked = false;
  #abort: AbortController | undefined;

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
    this.writer = new ClaimWriter(env.tasks, task, (error) => this.fail(error));
    const waits = task.waits.all().map(([key]) => key);
    const isCopy = history.resumptions.length > 0 || history.start.rerun !== undefined;
    this.isReplay = task.epoch > 1 || options.dry === "check" || isCopy || options.doubted !== undefined;
    this.replay = new Replay(history, waits);
    this.calls = new Calls(history, waits, this.isReplay);
    const scheduleMove = (): void => this.scheduleMove();
    this.starter = new Starter(this, this.operations, this.replay, scheduleMove);
    this.stall = new Stall(this, this.replay, this.branches, scheduleMove);
    this.feeder = new Feeder(this, this.replay, this.branches, {
      nextResult: () => this.deliverable(),
      scheduleMove,
      loadFailed: (error) => this.giveUp(error),
    });
  }

  abstract fail(error: unknown): void;
  abstract handOn(): void;
  abstract discard(): void;
  protected abstract scheduleMove(): void;
  protected abstract deliverable(): Result | undefined;
  protected abstract giveUp(error: unknown): void;

  get signal(): AbortSignal {
    if (!this.#abort) {
      this.#abort = new AbortController();
      setMaxListeners(0, this.#abort.signal);
    }
    return this.#abort.signal;
  }

  get caughtUp(): boolean {
    return this.replay.caughtUp;
  }

  get logFields(): object {
    return idsOf(this.task);
  }

  /** Resolves to the operation's recorded result, doing it first if there is none. */
  async perform(kind: string, name: string, plan: Plan): Promise<Json | undefined> {
    const call = this.calls.identify(requestOf(this, kind, name, plan), this.branches.call(), this.replay.position);
    if (this.parked) {
      const late = "An operation came after its task had paused, and must wait until it wakes";
      this.#logError(`${late}. Await only operations in run`, { operation: describeKey(call.key) });
    }
    if (!this.caughtUp && this.calls.unexpected.at(-1) === call) call.given = plan;
    this.patches?.observe(call);
    plan.onKey?.(call.key);
    const result = this.replay.await(call.key);
    untracked(() => this.starter.admit(call, plan));
    return outcomeOf(this.redactor.withLinks(await result));
  }

  patched(id: string): boolean {
    this.patches ??= new Patches(this, this.replay);
    return this.patches.answer(id, this.branches.here());
  }

  get attempt(): AttemptScope | undefined {
    const scope = currentScope();
    return scope?.errorScope === this ? scope.attempt : undefined;
  }

  write(transition: Transition): Promise<void> {
    return this.#prepareToWrite() ? this.writer.write(transition) : Promise.resolve();
  }

  writeBeforeSteps(transition: Transition): void {
    untracked(() => this.starter.waitFor(this.write(transition)));
  }

  append(transition: Transition): void {
    if (this.#prepareToWrite()) this.writer.append(transition);
  }

  settled(key: string): Promise<Wait> {
    this.scheduleMove();
    return this.operations.wait(key);
  }

  retryWhileUnavailable<Value>(use: () => Promise<Value>): Promise<Value> {
    return retryWhileUnavailable(use, () => this.stopped);
  }

  loadLarge<Value>(load: (memory: Pick<Reservation, "add">) => Promise<Value>): Promise<Value> {
    if (this.stopped) return load({ add() {} });
    this.keptResults ??= new KeptResults(this.task.caller);
    const kept = this.keptResults;
    return this.retryWhileUnavailable(() => (this.stopped ? Promise.reject(noMemory()) : kept.load(load)));
  }

  read<Value>(load: () => Promise<Value>): Promise<Value> {
    this.discard();
    if (this.stopped) return this.retryWhileUnavailable(load);
    const { burst } = this.branches.here();
    const loadOutsideSteps = (): Promise<Value> =>
      inScope({ errorScope: this }, () => this.retryWhileUnavailable(load));
    return new Promise((resolve, reject) =>
      untracked(() => this.feeder.reads.add(burst, loadOutsideSteps, resolve, reject)),
    );
  }

  windDown(decide: () => Promise<Transition>, key?: string): Promise<never> {
    this.afterSteps ??= decide;
    return this.leave(key);
  }

  leave(key: string | undefined): Promise<never> {
    if (key !== undefined) this.operations.end(key);
    this.scheduleMove();
    return new Promise(() => {});
  }

  misused(error: unknown): void {
    untracked(() => {
      if (this.replay.caughtUp) this.fail(error);
      else this.afterSteps ??= () => holdForMismatch(this, this.replay.stall, { error });
      this.scheduleMove();
    });
  }

  endWith(error: unknown): Promise<never> {
    untracked(() => this.end({ error }));
    return new Promise(() => {});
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

  protected end(ending: Ending): void {
    this.ending ??= ending;
    this.scheduleMove();
  }

  protected abort(reason: Error): void {
    // In the run's scope, because the signal's listeners are the agent's code.
    inScope({ errorScope: this }, () => this.signal && this.#abort?.abort(reason));
  }

  /** Returns whether the run may write. Code that writes while its task is paused no longer matches a replay. */
  #prepareToWrite(): boolean {
    this.discard();
    return !this.stopped && !this.options.dry;
  }

  #logError(message: string, fields: object): void {
    this.redactor.log.error({ ...this.logFields, ...fields }, message);
  }
}
