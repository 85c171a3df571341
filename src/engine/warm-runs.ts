import { getHeapStatistics } from "node:v8";
import type { PreparedAgent } from "../agent/prepared-agent.ts";
import { inScope } from "./error-scope.ts";
import type { TaskRecord } from "./records/task.ts";
import type { RunLoop } from "./run/run-loop.ts";

const MAX_WARM_RUNS = 100;
const MAX_WARM_MS = 5 * 60_000;

/** A cache of paused runs that can continue without a replay. A task whose run is not here is replayed. */
export class WarmRuns {
  /** Keyed by task id, oldest first. */
  readonly #runs = new Map<string, { run: RunLoop; release: () => void }>();

  keep(run: RunLoop): void {
    const { id } = run.task;
    this.drop(id);
    const timer = inScope(undefined, () => setTimeout(() => this.drop(id), MAX_WARM_MS).unref());
    const unwatch = run.env.tasks.watch(run.task, (task) => {
      if (!task || task.finishedAt !== undefined) this.drop(id);
    });
    const release = (): void => {
      clearTimeout(timer);
      unwatch();
    };
    this.#runs.set(id, { run, release });
    // The size of a run is unknown, so the heap's usage decides whether any is kept.
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    const max = used > limit / 4 ? 0 : MAX_WARM_RUNS;
    for (const oldest of this.#runs.keys()) if (this.#runs.size > max) this.drop(oldest);
  }

  /**
   * Returns the cached run, if no other runner has claimed the task since it paused and the agent's code is unchanged.
   */
  take(claimed: TaskRecord, agent: PreparedAgent): RunLoop | undefined {
    const kept = this.#runs.get(claimed.id);
    if (kept?.run.agent.loadId !== agent.loadId || !kept.run.canContinue(claimed)) return void this.drop(claimed.id);
    kept.release();
    this.#runs.delete(claimed.id);
    return kept.run;
  }

  drop(id: string): void {
    const kept = this.#runs.get(id);
    kept?.release();
    kept?.run.discard();
    this.#runs.delete(id);
  }

  clear(): void {
    for (const id of this.#runs.keys()) this.drop(id);
  }
}
