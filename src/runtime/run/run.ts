import { setMaxListeners } from "node:events";
import { ErrandError } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import type { JournalEntry, TaskRecord, Wait } from "../../store/records.ts";
import { describeError } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { Environment } from "../environment.ts";
import { endingFor, recordError, whyEnded } from "../failures.ts";
import { type Culprit, currentScope, inScope } from "../scope.ts";
import type { Transition } from "../state/draft.ts";
import { finish, handOn, hold, park, type Start } from "../state/lifecycle.ts";
import { patiently, Writer } from "../writer.ts";
import { Operation } from "./operation.ts";
import { Outlet } from "./outlet.ts";
import { describeKey, outcomeOf, Replay, type Result } from "./replay.ts";

/** How long a replay may stand still, in case the code is doing something slow outside a step. */
const MISMATCH_GRACE = 2000;

/** Does an operation for real. What it returns or throws is recorded. */
export type Live = (operation: Operation) => Promise<Json | undefined>;

type Ending = { complete: Transition } | { error: unknown };

/**
 * One go at one task, from its claim until it ends, pauses or is handed on. When it stops, the code's promises are
 * left pending, and are collected with it.
 */
export class Run implements Culprit {
  readonly env: Environment;
  readonly start: Start;
  readonly outlet: Outlet;
  /** The task as last stored. */
  task: TaskRecord;
  /** Counts what streams have sent and not yet recorded, too. */
  artifactBytes: number;
  stopped = false;

  readonly #writer: Writer;
  readonly #replay: Replay;
  readonly #inherited = new Map<string, { rank: number; entry: JournalEntry }>();
  /** New operations that wait for the replay to catch up. */
  #deferred: { rank: number; begin: () => void }[] = [];
  /** Operations that are under way, and of those, the ones that only wait. */
  readonly #unfinished = new Set<string>();
  readonly #waiting = new Map<string, (wait: Wait) => void>();
  #reads: Promise<unknown> | undefined;
  #ending: Ending | undefined;
  #begun = false;
  #parked = false;
  #draining = false;

  #abort: AbortController | undefined;
  #turn: NodeJS.Immediate | undefined;
  #grace: NodeJS.Timeout | "over" | undefined;
  #done: (written?: Promise<void>) => void = () => {};

  constructor(env: Environment, task: TaskRecord, [start, ...journal]: JournalEntry[]) {
    this.env = env;
    this.task = task;
    this.start = start?.value as unknown as Start;
    this.outlet = new Outlet(env, { agent: task.agent, caller: task.caller, taskId: task.id });
    this.artifactBytes = task.artifactBytes;
    this.#writer = new Writer(
      env.ledger,
      task.id,
      ({ claimed, epoch }) => claimed && epoch === task.epoch,
      (written) => this.#observe(written),
    );
    const recorded = journal.filter((entry) => !entry.inherited);
    this.#replay = new Replay(recorded, Object.keys(task.waits));
    for (const [rank, entry] of journal.entries()) if (entry.inherited) this.#inherited.set(entry.key, { rank, entry });
  }

  get signal(): AbortSignal {
    if (!this.#abort) {
      this.#abort = new AbortController();
      setMaxListeners(0, this.#abort.signal);
    }
    return this.#abort.signal;
  }

  get logFields(): object {
    return idsOf(this.task);
  }

  /** The keys of the steps and streams that are running, or `undefined` while the run has a move of its own to make. */
  get awaited(): string[] | undefined {
    if (!this.#begun || this.stopped || this.#turn || this.#reads || this.#grace || this.#writer.pending)
      return undefined;
    return [...this.#unfinished].filter((key) => !this.#waiting.has(key));
  }

  /** Runs `code`, whose result is the task's last transition. Resolves when the task has been given back. */
  async execute(code: () => Promise<Transition>): Promise<void> {
    const done = new Promise<void>((resolve) => {
      this.#done = resolve;
    });
    let observer: ReturnType<Environment["ledger"]["observe"]> | undefined;
    const hear = (task?: TaskRecord): void => this.#observe(task);
    const observe = (): Promise<void> => {
      observer?.stop();
      observer = this.env.ledger.observe(this.task.id, hear, hear);
      return observer.started;
    };
    try {
      await this.patiently(observe);
      this.#begun = true;
      if (!this.stopped) {
        inScope({ culprit: this }, code).then(
          (complete) => this.#end({ complete }),
          (error: unknown) => this.#end({ error }),
        );
      }
      await done;
    } finally {
      observer?.stop();
    }
  }

  /** Resolves to the operation's recorded result, doing it first if there is none. */
  async perform(kind: string, name: string, live: Live): Promise<Json | undefined> {
    const { key, recorded, result } = this.#replay.ask(kind, name);
    if (this.#parked) {
      const message =
        "An operation came after its task had paused, and must wait until it wakes. Await only operations in run";
      this.outlet.log.error({ ...this.logFields, operation: describeKey(key) }, message);
    }
    const afterError = this.#replay.lastError;
    const inherited = this.#inherited.get(key);
    if (!recorded) {
      const begin = (): void =>
        void this.#goLive(key, inherited ? async () => outcomeOf(inherited.entry) : live, afterError);
      if (this.#replay.caughtUp && this.#deferred.length === 0 && !inherited && !this.#draining) begin();
      else this.#deferred.push({ rank: inherited?.rank ?? Number.MAX_SAFE_INTEGER, begin });
    }
    this.#nudge();
    return outcomeOf(await result);
  }

  /** The attempt that the calling code is inside of, if it is one of this run's. */
  get attempt(): { label: string; over: boolean } | undefined {
    const scope = currentScope();
    return scope?.culprit === this ? scope.attempt : undefined;
  }

  write(transition: Transition): Promise<void> {
    return this.stopped ? Promise.resolve() : this.#writer.write(transition);
  }

  /** Resolves once the operation's open wait is settled. */
  settled(key: string): Promise<Wait> {
    this.#nudge();
    return new Promise((resolve) => this.#waiting.set(key, resolve));
  }

  patiently<Value>(use: () => Promise<Value>): Promise<Value> {
    return patiently(use, () => this.stopped);
  }

  /** Reads something that cannot change. No result is delivered meanwhile, so it needs no place in the journal. */
  read<Value>(load: () => Promise<Value>): Promise<Value> {
    const value = (this.#reads ?? Promise.resolve()).then(() => this.patiently(load));
    const release = (): void => {
      if (this.#reads === reads) this.#reads = undefined;
      this.#nudge();
    };
    const reads = value.then(release, release);
    this.#reads = reads;
    return value;
  }

  /** Begins nothing new, and hands the task on as soon as no step is running. */
  drain(): void {
    this.#draining = true;
    this.#nudge();
  }

  handOn(): void {
    this.#stop(handOn, new ErrandError("HANDED_ON", "The server is shutting down; the task goes on in the next one."));
  }

  /** Stops without a word to the store, as a crash would. */
  abandon(): void {
    this.#writer.abandon();
    this.#stop(undefined, new ErrandError("HANDED_ON", "Another runner has taken over the task."));
  }

  strayRejection(error: unknown): void {
    // What its ending has cut short is no fault of the agent's.
    if (this.#abort?.signal.aborted && error instanceof ErrandError) return;
    this.outlet.log.error(
      { ...this.logFields, error: describeError(error) },
      "The agent left a rejected promise behind",
    );
  }

  /** Whatever waited for that callback would now wait for ever, so the task fails. */
  strayException(error: unknown): void {
    if (!this.stopped) this.#fail(error);
    else
      this.outlet.log.error(
        { ...this.logFields, error: describeError(error) },
        "The agent threw after its run had ended",
      );
  }

  async #goLive(key: string, live: Live, afterError: string | undefined): Promise<void> {
    if (this.stopped) return;
    this.#unfinished.add(key);
    const operation = new Operation(this, key);
    const result: Result = await live(operation).then(
      (value) => ({ key, value, afterError }),
      (error: unknown) => ({ key, error: this.outlet.mask(recordError(error)) }),
    );
    await operation.write((draft) => {
      operation.onRecord?.(draft);
      draft.record(result);
    });
    this.#unfinished.delete(key);
    this.#replay.add(result);
    this.#nudge();
  }

  /** With no task, it has been erased. */
  #observe(task: TaskRecord | undefined): void {
    if (this.stopped || (task && task.version <= this.task.version)) return;
    this.task = task ?? this.task;
    if (task && this.#writer.holds(task)) {
      if (this.#waiting.size > 0) this.#nudge();
    } else if (task && task.finishedAt === undefined) {
      this.#stop(undefined, new ErrandError("HANDED_ON", "Another runner has taken over the task."));
    } else {
      const reason = whyEnded(task);
      this.#stop(undefined, reason);
      // There will be no replay, so this is the only chance for the code's `finally` blocks.
      this.#replay.failAll(recordError(reason));
    }
  }

  #end(ending: Ending): void {
    this.#ending = ending;
    this.#nudge();
  }

  /** Each move waits for a turn of the event loop, by which time the code has done all that the last one let it. */
  #nudge(): void {
    if (this.stopped) return;
    this.#turn ??= inScope(undefined, () =>
      setImmediate(() => {
        this.#turn = undefined;
        if (!this.stopped && !this.#reads && this.#advance()) this.#nudge();
      }),
    );
  }

  /** Makes one move. Says whether another may follow. */
  #advance(): boolean {
    if (this.#replay.deliverNext()) {
      this.#clearGrace();
      return true;
    }
    const busy = this.#unfinished.size > this.#waiting.size;
    const finished = this.#ending && this.#replay.caughtUp && this.#deferred.length === 0;
    if (this.#draining && !finished) {
      if (!busy) this.handOn();
    } else if (!this.#replay.caughtUp) {
      this.#suspectMismatch();
    } else if (this.#deferred.length > 0) {
      this.#clearGrace();
      for (const { begin } of this.#deferred.splice(0).sort((a, b) => a.rank - b.rank)) begin();
      return true;
    } else if (this.#ending) {
      if ("error" in this.#ending) this.#fail(this.#ending.error);
      else this.#stop(this.#ending.complete, busy ? new ErrandError("ENDED", "The task has ended.") : undefined);
    } else if (this.#settleNext()) {
      return true;
    } else if (!busy && this.#waiting.size > 0 && !this.#lingers()) {
      this.#parked = true;
      this.#stop(park);
    }
    return false;
  }

  /** In the order in which they fell due. Timers and children go together, so that their results share a commit. */
  #settleNext(): boolean {
    const due = [...this.#waiting.keys()]
      .flatMap((key) => {
        const wait = this.task.waits[key];
        return wait?.settledAt === undefined ? [] : { key, wait, at: wait.settledAt };
      })
      .sort((a, b) => a.at - b.at);
    const question = due.findIndex(({ wait }) => wait.kind !== "timer" && wait.kind !== "child");
    for (const { key, wait } of question < 0 ? due : due.slice(0, Math.max(question, 1))) {
      this.#waiting.get(key)?.(wait);
      this.#waiting.delete(key);
    }
    return due.length > 0;
  }

  #lingers(): boolean {
    const { waits, wakeAt = Infinity } = this.task;
    const soon = wakeAt - this.env.ledger.now() < this.env.linger;
    return soon && Object.values(waits).every(({ kind }) => kind === "timer");
  }

  #suspectMismatch(): void {
    const { expected = "", asked } = this.#replay.standstill;
    const ending = this.#ending;
    if (!ending && this.#grace !== "over") {
      if (asked === undefined) return;
      this.#grace ??= setTimeout(() => {
        this.#grace = "over";
        this.#nudge();
      }, MISMATCH_GRACE);
      return;
    }
    const error = ending && "error" in ending ? describeError(ending.error) : undefined;
    const instead = ending ? (error ? "threw an error" : "returned") : `asked for ${describeKey(asked ?? "")}`;
    const why = `the record has ${describeKey(expected)} next, but the code ${instead}`;
    this.outlet.log.error(
      { ...this.logFields, why, error },
      "A task is held: restore its code and restart, or cancel it",
    );
    this.#stop((draft) => hold(draft, why));
  }

  #clearGrace(): void {
    if (this.#grace !== "over") clearTimeout(this.#grace);
    this.#grace = undefined;
  }

  #fail(error: unknown): void {
    const { state, ...details } = this.outlet.mask(endingFor(error, this.outlet.log, this.logFields));
    this.#stop((draft) => finish(draft, state, details), new ErrandError("ENDED", "The task has ended."));
  }

  #stop(last: Transition | undefined, abortReason?: Error): void {
    if (!this.stopped) {
      this.stopped = true;
      this.#clearGrace();
      this.#done(last && this.#writer.write(last));
      // In the run's scope, because the signal's listeners are the agent's code.
      if (abortReason) inScope({ culprit: this }, () => this.signal && this.#abort?.abort(abortReason));
    }
  }
}
