import type { PreparedAgent } from "../agent/prepared-agent.ts";
import { codeFor } from "../agent/versions.ts";
import { within } from "../net/timeout.ts";
import { A2AError } from "../protocol/errors.ts";
import { idsOf } from "../telemetry/telemetry.ts";
import { Bag } from "./bag.ts";
import type { Environment } from "./environment.ts";
import type { Feature } from "./feature.ts";
import { NO_MEMORY, Reservation } from "./memory/budget.ts";
import { memoryFor } from "./memory/estimates.ts";
import { callAgent } from "./operations/task-context.ts";
import { retryWhileUnavailable, SHUTDOWN_WRITE_WAIT_MS } from "./outages.ts";
import type { ReplayEntry } from "./read/read-journal.ts";
import { readForReplay } from "./read/read-journal.ts";
import type { JournalEntry } from "./records/journal.ts";
import { RETRIED_KEY } from "./records/journal.ts";
import type { TaskRecord } from "./records/task.ts";
import type { Applied } from "./repository/task-repository.ts";
import type { History } from "./run/history.ts";
import { readHistory } from "./run/history.ts";
import { chooseRetries, warnOfKeptErrors } from "./run/resume-retries.ts";
import type { RunOptions } from "./run/run.ts";
import { RunLoop } from "./run/run-loop.ts";
import type { Scheduler, TaskWorker } from "./scheduler.ts";
import type { IdempotencyRecord, Outcome } from "./storage.ts";
import { Suspects } from "./suspects.ts";
import type { Transaction, Transition } from "./transaction.ts";
import { claim, expire, handOn, holdsClaim, linkSuccessor, lowerSuspicion } from "./transitions/lifecycle.ts";
import { WarmRuns } from "./warm-runs.ts";

type RunRequest = NonNullable<Parameters<TaskWorker["run"]>[1]>;

/** The journal of a new task, which is still in memory. */
interface Loaded {
  journal: JournalEntry[];
  memory: Reservation;
}

/** Claims tasks and runs them. */
export class Runner implements TaskWorker {
  readonly #env: Environment;
  readonly #scheduler: Scheduler;
  readonly #features: readonly Feature[];
  readonly #active = new Bag<RunLoop>();
  /** One for each task that is claimed here, with the memory for its journal. */
  readonly #executions = new Map<Promise<void>, Reservation>();
  readonly warmRuns = new WarmRuns();
  readonly #suspects = new Suspects();
  #draining = false;

  constructor(env: Environment, scheduler: Scheduler, features: readonly Feature[]) {
    this.#env = env;
    this.#scheduler = scheduler;
    this.#features = features;
  }

  get runs(): RunLoop[] {
    return [...this.#active];
  }

  /** Stores a new task. If it can run here at once, it is stored already claimed, which saves a commit. */
  submit(tx: Transaction, idempotency: IdempotencyRecord | undefined): Promise<Outcome> {
    const { tasks } = this.#env;
    let stored: Promise<Outcome> | undefined;
    const memory = new Reservation("run", tx.task.caller);
    // The code may modify a resumed task's results, so that journal is read anew.
    if (!tx.task.resume && tx.task.readyAt !== undefined && memory.tryAdd(memoryFor(JSON.stringify(tx.journal)))) {
      this.#scheduler.offer?.(tx.task, async () => {
        claim(tx, this.#scheduler.replicaId);
        stored = tasks.create(tx, idempotency);
        // The sender gets this error through `stored`.
        const { task } = await stored.catch(() => ({ task: undefined }));
        if (task?.id === tx.task.id) await this.#execute(task, undefined, { journal: tx.journal, memory });
        else memory.close();
      });
    }
    if (!stored) memory.close();
    return stored ?? tasks.create(tx, idempotency);
  }

  async run(id: string, request: RunRequest = {}): Promise<void> {
    const { task, result } = (await this.#claim(id, request)) ?? {};
    if (task && result === "suspect") await this.#runSuspect(task, request);
    else if (task && result === "blamed") this.#suspects.blamed(task);
    else if (task && result === "claimed") await this.#execute(task, request.lost);
  }

  async tick(id: string): Promise<void> {
    const { task, result = [] } =
      (await this.#env.tasks.apply(id, (tx) => {
        expire(tx);
        return this.#features.map((feature) => feature.onDue?.(tx));
      })) ?? {};
    if (task) await Promise.all(result.map((afterCommit) => afterCommit?.(task)));
  }

  /** Gives running steps `grace` milliseconds to finish, and then hands every task on. */
  async drain(grace: number): Promise<void> {
    this.#draining = true;
    for (const run of this.#active) run.drain();
    // A task that still waits for memory is handed on at once.
    for (const memory of this.#executions.values()) if (memory.isEmpty) memory.close();
    await within(grace, Promise.allSettled(this.#executions.keys()));
    for (const run of this.#active) run.handOn();
    await within(SHUTDOWN_WRITE_WAIT_MS, Promise.allSettled(this.#executions.keys()));
    for (const run of this.#active) run.abandon();
    this.warmRuns.clear();
  }

  #claim(
    id: string,
    { epoch, lost }: RunRequest,
    round?: { alone: boolean },
  ): Promise<Applied<ReturnType<typeof claim>> | undefined> {
    if (this.#draining) return Promise.resolve(undefined);
    return this.#env.tasks.apply(id, (tx) => {
      const isLate = epoch !== undefined && epoch !== tx.current.epoch;
      if (this.#draining || lost?.aborted || isLate || tx.current.readyAt === undefined) return "idle";
      return claim(tx, this.#scheduler.replicaId, round);
    });
  }

  async #execute(task: TaskRecord, lost: AbortSignal | undefined, loaded?: Loaded): Promise<void> {
    const { journal, memory = new Reservation("run", task.caller) } = loaded ?? {};
    const execution = this.#runClaimed(task, lost, memory, journal);
    this.#executions.set(execution, memory);
    try {
      await execution;
    } finally {
      this.#executions.delete(execution);
      memory.close();
    }
  }

  /** One claim may need several runs: trials for a resume, and another replay before a hold. */
  async #runClaimed(
    claimed: TaskRecord,
    lost: AbortSignal | undefined,
    memory: Reservation,
    journal?: JournalEntry[],
  ): Promise<void> {
    const { tasks, agents } = this.#env;
    const { id, epoch } = claimed;
    // The task is claimed already, so giving up here would count as a crash.
    const retrying = <Value>(use: () => Promise<Value>): Promise<Value> =>
      retryWhileUnavailable(use, () => this.#draining);
    const write = async (transition: Transition): Promise<TaskRecord | undefined> =>
      (await retrying(() => tasks.apply(id, (tx) => holdsClaim(tx.current, epoch) && transition(tx))))?.task;
    let options: RunOptions = {};
    for (
      let task: TaskRecord | undefined = claimed;
      task && holdsClaim(task, epoch) && !lost?.aborted;
      journal = undefined
    ) {
      const agent = codeFor(agents, task);
      let run = agent && !this.#draining ? this.warmRuns.take(task, agent) : undefined;
      const history = run?.history ?? (journal ? readHistory(journal) : await this.#loadHistory(task, memory));
      if (!agent || !history || this.#draining) return void (await write(handOn));
      if (!run && history.undecided) {
        const successor: TaskRecord = task;
        // The request that created this task also links it, but may have crashed first.
        await retrying(() => tasks.apply(successor.resume?.from ?? "", (tx) => linkSuccessor(tx, successor)));
        const retried = await chooseRetries(history, (positions) =>
          this.#trial(agent, successor, history, positions, lost),
        );
        if (this.#draining) return void (await write(handOn));
        if (lost?.aborted) return;
        if (retried) {
          warnOfKeptErrors(this.#env.log, task, history, retried);
          task = await write((tx) => tx.record({ key: RETRIED_KEY, value: retried }));
          continue;
        }
      }
      run ??= new RunLoop(this.#env, agent, task, history, options);
      await this.#runOnce(run, task, lost);
      if (run.isSuspended) this.warmRuns.keep(run);
      if (!run.again) return;
      options = run.again;
      task = await retrying(() => tasks.find(id));
    }
  }

  /** Waits for the store and for memory. Resolves to `undefined` if the server begins to shut down meanwhile. */
  async #loadHistory(task: TaskRecord, memory: Reservation): Promise<History | undefined> {
    const { tasks, log } = this.#env;
    let warned = false;
    const load = (): Promise<ReplayEntry[]> =>
      readForReplay(tasks, task, memory).catch((error: unknown) => {
        if (!warned && !this.#draining && error instanceof A2AError && error.metadata.cause === NO_MEMORY) {
          log.warn(idsOf(task), "A task waits for memory to run. Give the server a larger heap (--max-old-space-size)");
          warned = true;
        }
        throw error;
      });
    try {
      return readHistory(await retryWhileUnavailable(load, () => this.#draining));
    } catch (error) {
      if (!this.#draining) throw error;
    }
  }

  /** Replays without the errors at the positions `retried`. Resolves to how many logged calls the code then misses. */
  async #trial(
    agent: PreparedAgent,
    task: TaskRecord,
    history: History,
    retried: readonly number[],
    lost: AbortSignal | undefined,
  ): Promise<number> {
    if (this.#draining) return Infinity;
    // A copy, as the code may modify the results that it is given.
    const copy = { ...structuredClone(history), retried: new Set([...history.retried, ...retried]) };
    const run = new RunLoop(this.#env, agent, task, copy, { dry: "trial" });
    await this.#runOnce(run, task, lost);
    return run.missedCalls;
  }

  async #runOnce(run: RunLoop, claimed: TaskRecord, lost: AbortSignal | undefined): Promise<void> {
    const abandon = (): void => run.abandon();
    const done = run.execute(claimed, () => callAgent(run, this.#features));
    const remove = this.#active.add(run);
    if (lost?.aborted) abandon();
    lost?.addEventListener("abort", abandon);
    try {
      await done;
    } finally {
      lost?.removeEventListener("abort", abandon);
      remove();
    }
  }

  /** Waits for the suspect's round, and resolves when its run has ended. */
  #runSuspect(suspect: TaskRecord, request: RunRequest): Promise<void> {
    const { tasks } = this.#env;
    const { id, epoch } = suspect;
    return new Promise((resolve, reject) => {
      const run = async (alone: boolean): Promise<void> => {
        const { task, result } = (await this.#claim(id, { ...request, epoch }, { alone })) ?? {};
        if (!task || result !== "claimed") return resolve();
        const running = this.#execute(task, request.lost).then(resolve, reject);
        const stopped = new AbortController();
        const progress = tasks.waitUntil(
          id,
          ({ crashes }) => crashes === 0,
          () => stopped.signal,
        );
        await Promise.race([running, progress.catch(() => running)]);
        stopped.abort();
      };
      // If this write is lost, the task only stays a suspect for longer.
      const outlived = (): Promise<unknown> => tasks.apply(id, lowerSuspicion).catch(() => {});
      this.#suspects.add({ task: suspect, run: (alone) => run(alone).catch(reject), outlived });
    });
  }
}
