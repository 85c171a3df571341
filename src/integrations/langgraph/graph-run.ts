/**
 * The graph as it runs in this process. It starts from its last checkpoint when a step first needs it, so a replay
 * runs no node. It is dropped with the task's other memory at a pause.
 */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Interrupt } from "@langchain/langgraph";
import type { StepAttempt, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { CallLog, type Entry } from "./call-log.ts";
import { type Answers, type Call, type Job, type Question, type Submit, scope } from "./calls.ts";
import { Checkpointer } from "./checkpointer.ts";
import { langGraph } from "./framework.ts";
import { NodeWatcher } from "./node-watcher.ts";
import type { PreparedGraph } from "./refusals.ts";
import { StepMemory } from "./step-memory.ts";
import { questionOf } from "./tool-call.ts";

/** Where the graph has got to. With `isBusy`, some node has work beside the calls. */
export type Advance<Ending> =
  { calls: Call[]; isBusy: boolean; ended: number; taskId: string } | { questions: Question[] } | { ending: Ending };

export class GraphRun {
  readonly callLog: CallLog = new CallLog();
  readonly memory: StepMemory;
  readonly checkpointer: Checkpointer;
  readonly config: RunnableConfig;
  readonly prefix: string;
  readonly #task: TaskContext;
  readonly #graph: PreparedGraph;
  readonly #input: () => unknown;
  #answers: Answers = {};
  /** The input of a restart. It is given to the graph only while `from` is the latest checkpoint. */
  #restartInput: { input: unknown; from: string | undefined } | undefined;
  #watcher: NodeWatcher | undefined;
  #end: { state: unknown } | { error: unknown } | undefined;
  #waiters: (() => void)[] = [];

  /** `turnId` names the turn's checkpoints. Each turn has its own, so that turns may overlap. */
  constructor(task: TaskContext, graph: PreparedGraph, turnId: string, input: () => unknown) {
    this.#task = task;
    this.#graph = graph;
    this.#input = input;
    this.prefix = `langgraph run ${turnId} `;
    this.memory = new StepMemory(task.memory, this.wake);
    this.checkpointer = new Checkpointer(this.memory, this.prefix);
    this.config = { configurable: { thread_id: task.contextId, __pregel_checkpointer: this.checkpointer } };
  }

  /** Call it when something has happened that a step may be waiting for. */
  readonly wake = (): void => {
    for (const wake of this.#waiters.splice(0)) wake();
  };

  /** The next step starts the graph again, with these answers to its interrupts. */
  resume(answers: Answers): void {
    this.#answers = answers;
    this.#watcher = undefined;
    this.#end = undefined;
  }

  /** The next step starts the graph from its entry, with this input. `from` is the `checkpointId` to begin at. */
  restart(input: unknown, from: string | undefined): void {
    this.#restartInput = { input, from };
    this.resume({});
  }

  /** The id of the latest checkpoint. Call it inside `memory.lend`. */
  async checkpointId(): Promise<string | undefined> {
    return (await this.checkpointer.getTuple(this.config))?.checkpoint.id;
  }

  /** Runs the graph until it has new calls, waits for calls only, or ends. */
  advance<Ending>({ signal }: StepAttempt, readEnding: (state: unknown) => Promise<Ending>): Promise<Advance<Ending>> {
    return this.memory.lend(signal, async () => {
      await this.#until(() => this.callLog.fresh.length > 0 || this.#isBlocked());
      const end = this.#end;
      const { fresh: calls, ended } = this.callLog;
      if (!end) return { calls, ended, isBusy: !this.#isBlocked(), taskId: this.#task.id };
      if ("error" in end) throw end.error;
      const interrupts = (end.state as { __interrupt__?: Interrupt[] } | undefined)?.__interrupt__;
      if (!interrupts) return { ending: await readEnding(end.state) };
      if (interrupts.length === 0) throw new Failed("The graph stopped at a breakpoint, which has no question to ask.");
      return { questions: [...new Map(interrupts.map((one) => [one.id, questionOf(one)])).values()] };
    });
  }

  /** Waits for the node to make the call, which after a restart it has yet to do. Call it inside `memory.lend`. */
  async jobOf(entry: Entry): Promise<Job> {
    const { callLog } = this;
    const isStuck = (): boolean => this.#isBlocked() && callLog.fresh.length === callLog.waiting.size;
    if (!entry.request) await this.#until(() => entry.request !== undefined || isStuck());
    if (entry.request) return entry.request.job;
    if (this.#end && "error" in this.#end) throw this.#end.error;
    const node = quote(entry.call.node.split(":")[0] ?? "");
    throw new Failed(
      `After a restart, the node ${node} did not repeat its unfinished call of ${quote(entry.call.name)}. A node must make the same calls each time.`,
    );
  }

  #isBlocked(): boolean {
    const callers = new Set([...this.callLog.waiting].map(({ job }) => job.call.node));
    return callers.size > 0 && this.#watcher?.allWait(callers) === true;
  }

  /** Also waits for the checkpoints to be stored, so that a restart gets to the same calls. */
  async #until(isReached: () => boolean): Promise<void> {
    if (!this.#watcher) this.#start();
    for (;;) {
      await nextTurn();
      if (this.#end || (this.memory.isIdle && isReached())) return;
      await new Promise<void>((wake) => this.#waiters.push(wake));
    }
  }

  #start(): void {
    // A restart leaves the earlier run waiting for a call that is never made.
    const more = this.#restartInput;
    const isAbandoned = (): boolean => this.#restartInput !== more;
    const end = (how: { state: unknown } | { error: unknown }): void => {
      if (isAbandoned()) return;
      this.#end ??= how;
      this.wake();
    };
    const submit: Submit = (job) => {
      if (isAbandoned()) return new Promise(() => {});
      if (job.call.node === "")
        end({
          error: new Failed(
            `${quote(job.call.name)} was called outside any running node. Await each call in its node.`,
          ),
        });
      this.wake();
      return this.callLog.submit(job);
    };
    this.callLog.graphStarted();
    this.#watcher = new NodeWatcher({
      started: (node) => this.callLog.nodeStarted(node),
      ended: this.wake,
      refused: (error) => end({ error }),
    });
    const configurable = { ...this.config.configurable };
    // An abandoned run never removes its listeners, which must not pile up on the task's signal.
    const signal = more ? AbortSignal.any([this.#task.signal]) : this.#task.signal;
    const config = { configurable, callbacks: [this.#watcher], durability: "sync", signal };
    scope
      .run({ submit, placeOf: this.#watcher.placeOf }, async () => this.#graph.invoke(await this.#nextInput(), config))
      .then(
        (state) => end({ state }),
        (error: unknown) => end({ error: explained(error) }),
      );
  }

  /** `null` tells LangGraph to go on from the last checkpoint. */
  async #nextInput(): Promise<unknown> {
    const latest = await this.checkpointer.getTuple(this.config);
    if (this.#restartInput && this.#restartInput.from === latest?.checkpoint.id) return this.#restartInput.input;
    if (!latest || latest.metadata?.source === "update") return this.#input();
    const resume = await this.checkpointer.writes.unusedAnswers(this.#answers);
    return Object.keys(resume).length > 0 ? new langGraph.Command({ resume }) : null;
  }
}

function explained(error: unknown): unknown {
  return error instanceof langGraph.GraphRecursionError ? outOfSteps(error) : error;
}

export function outOfSteps(cause?: unknown): Failed {
  return new Failed("The graph had no answer at its limit of steps (recursionLimit).", { cause });
}
