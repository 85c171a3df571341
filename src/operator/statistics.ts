/** Statistics of recently ended tasks. Counts are cached for each range, so a record is read only once. */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskRecord } from "../engine/records/task.ts";
import { plus } from "../protocol/delegation.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Overview, Place } from "./queries.ts";
import { iso } from "./summaries.ts";
import type { AgentStatistics, Statistics } from "./views.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const STEPS: Record<Statistics["range"], { step: number; count: number }> = {
  "1h": { step: MINUTE_MS, count: 60 },
  "24h": { step: HOUR_MS / 2, count: 48 },
  "7d": { step: 3 * HOUR_MS, count: 56 },
  "30d": { step: 12 * HOUR_MS, count: 60 },
};
/** A task that ended longer ago has been committed, on any replica. */
const SETTLED_AFTER_MS = 5000;
const BATCH = 500;

/** Keyed by the bucket's start time, and then by agent. */
type Buckets = Map<number, Map<string, AgentStatistics>>;

interface Counted {
  buckets: Buckets;
  upTo: number;
}

export class StatisticsCache {
  readonly #overview: Overview;
  readonly #now: () => number;
  readonly #settled = new Map<Statistics["range"], Promise<Counted | undefined>>();

  constructor(overview: Overview, now: () => number) {
    this.#overview = overview;
    this.#now = now;
  }

  async read(range: Statistics["range"]): Promise<Statistics> {
    const { step, count } = STEPS[range];
    const now = this.#now();
    const first = (Math.floor(now / step) - count + 1) * step;
    // Chained, so that concurrent requests do not each count the same tasks.
    const settled = Promise.resolve(this.#settled.get(range)).then((before) =>
      this.#extend(before, step, first, now - SETTLED_AFTER_MS),
    );
    this.#settled.set(
      range,
      settled.catch(() => undefined),
    );
    const { buckets } = await this.#extend(await settled, step, first, Number.MAX_SAFE_INTEGER);

    const agents = new Map<string, AgentStatistics>();
    const series = Array.from({ length: count }, (_, index) => {
      const start = first + index * step;
      const rows = [...(buckets.get(start)?.values() ?? [])];
      for (const row of rows) addTo(agents, row);
      return { start: iso(start), ended: rows.reduce((sum, { ended }) => sumOf(sum, ended), {}) };
    });
    return {
      range,
      stepMs: step,
      buckets: series,
      agents: [...agents.values()].sort((a, b) => a.agent.localeCompare(b.agent)),
    };
  }

  /** Call it after tasks are erased. */
  forget(): void {
    this.#settled.clear();
  }

  async #extend(before: Counted | undefined, step: number, first: number, upTo: number): Promise<Counted> {
    const kept = [...(before?.buckets ?? [])].filter(([start]) => start >= first);
    const buckets: Buckets = new Map(kept.map(([start, rows]) => [start, new Map(rows)]));
    const from = Math.max(before?.upTo ?? 0, first);
    for (let after: Place | undefined = { at: from, id: "" }; after; await nextTurn()) {
      const tasks: TaskRecord[] = await this.#overview.ended(after, upTo, BATCH);
      for (const task of tasks) {
        const start = Math.floor((task.finishedAt ?? 0) / step) * step;
        const rows = buckets.get(start) ?? new Map<string, AgentStatistics>();
        buckets.set(start, rows);
        for (const row of rowsOf(task)) addTo(rows, row);
      }
      const last = tasks[BATCH - 1];
      after = last && { at: last.finishedAt ?? 0, id: last.id };
    }
    return { buckets, upTo: Math.max(from, upTo) };
  }
}

function rowsOf({ agent, status, stateMs = {}, features }: TaskRecord): AgentStatistics[] {
  const { own: ownCost = {}, paid = [] } = features.costs ?? {};
  const own = { agent, remote: false, ended: { [status.state]: 1 }, stateMs, cost: ownCost };
  return [own, ...paid.map((other) => ({ ...other, remote: true, ended: {}, stateMs: {} }))];
}

/** Replaces the row, and does not modify it, because cached counts share it. */
function addTo(rows: Map<string, AgentStatistics>, row: AgentStatistics): void {
  const key = `${row.remote} ${row.agent}`;
  const { ended = {}, stateMs = {}, cost = {} } = rows.get(key) ?? {};
  rows.set(key, {
    ...row,
    ended: sumOf(ended, row.ended),
    stateMs: sumOf(stateMs, row.stateMs),
    cost: plus(cost, row.cost),
  });
}

type ByState = Partial<Record<TaskState, number>>;

function sumOf(a: ByState, b: ByState): ByState {
  const sum = { ...a };
  for (const [state, amount] of Object.entries(b) as [TaskState, number][]) sum[state] = (sum[state] ?? 0) + amount;
  return sum;
}
