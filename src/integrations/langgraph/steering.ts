/**
 * A correction is the input of another run of the graph, on the state so far. So it passes the same nodes and
 * middleware as a first message. A tool loop is stopped for it before a model call, and any other graph ends first.
 */
import type { TaskContext } from "../../index.ts";
import { readCorrections } from "../models/corrections.ts";
import type { Call } from "./calls.ts";
import type { GraphRun } from "./graph-run.ts";
import { correctionOf } from "./messages.ts";
import { TOP_GRAPH } from "./node-watcher.ts";

export class Steering {
  readonly #task: TaskContext;
  readonly #run: GraphRun;
  readonly #modelNode: string | undefined;
  /** The run of the model's node that last made a call, since the graph last got input. */
  #lastCaller: string | undefined;
  #count = 0;

  /** `modelNode` is set for a tool loop. */
  constructor(task: TaskContext, run: GraphRun, modelNode: string | undefined) {
    this.#task = task;
    this.#run = run;
    this.#modelNode = modelNode;
  }

  /** Resolves to `true` if the graph starts again instead of making these calls. */
  async restartsBefore([call, ...others]: Call[]): Promise<boolean> {
    if (call?.kind !== "model" || call.graph !== TOP_GRAPH || call.node.split(":")[0] !== this.#modelNode) return false;
    const last = this.#lastCaller;
    this.#lastCaller = call.node;
    // The first call does not wait for a read, and a node that has made a call is left to finish.
    return last !== undefined && last !== call.node && others.length === 0 && this.restarts();
  }

  /** Resolves to `true` if there are corrections, with which the graph then starts again. */
  async restarts(): Promise<boolean> {
    const [task, run] = [this.#task, this.#run];
    const corrections = await readCorrections(task);
    if (corrections.length === 0) return false;
    const from = await task.step("find checkpoint", ({ signal }) => run.memory.lend(signal, () => run.checkpointId()));
    const messages = corrections.map((pieces) => correctionOf(pieces, `${task.id}-${++this.#count}`));
    run.restart({ messages }, from);
    this.#lastCaller = undefined;
    return true;
  }
}
