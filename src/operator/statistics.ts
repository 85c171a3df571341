/** Statistics of recently ended tasks. Counts are cached for each range, so a record is read only once. */
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskRecord } from "../engine/records/task.ts";
import { plus } from "../protocol/delegation.ts";
import type { TaskState } from "../protocol/types.ts";
import { NO_ACTIVITY } from "./activity.ts";
import type { Overview, Place } from "./queries.ts";
import type { Activity, AgentStatistics, SkillStatistics, Statistics } from "./statistics-views.ts";
import { iso } from "./summaries.ts";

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

interface Bucket {
  agents: Map<string, AgentStatistics>;
  skills: Map<string, SkillStatistics>;
}

/** Keyed by the bucket's start time. */
type Buckets = Map<number, Bucket>;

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
    const skills = new Map<string, SkillStatistics>();
    const series = Array.from({ length: count }, (_, index) => {
      const start = first + index * step;
      const rows = [...(buckets.get(start)?.agents.values() ?? [])];
      for (const row of rows) addTo(agents, row);
      for (const row of buckets.get(start)?.skills.values() ?? []) addSkill(skills, row);
      return { start: iso(start), ended: rows.reduce((sum, { ended }) => sumOf(sum, ended), {}) };
    });
    return {
      range,
      stepMs: step,
      buckets: series,
      agents: [...agents.values()].sort((a, b) => a.agent.localeCompare(b.agent)),
      skills: [...skills.values()].sort((a, b) => a.agent.localeCompare(b.agent) || a.skill.localeCompare(b.skill)),
    };
  }

  /** Call it after tasks are erased. */
  forget(): void {
    this.#settled.clear();
  }

  async #extend(before: Counted | undefined, step: number, first: number, upTo: number): Promise<Counted> {
    const kept = [...(before?.buckets ?? [])].filter(([start]) => start >= first);
    const buckets: Buckets = new Map(kept.map(([start, bucket]) => [start, copyOf(bucket)]));
    const from = Math.max(before?.upTo ?? 0, first);
    for (let after: Place | undefined = { at: from, id: "" }; after; await nextTurn()) {
      const tasks: TaskRecord[] = await this.#overview.ended(after, upTo, BATCH);
      const activities = await this.#overview.activities(tasks);
      for (const task of tasks) {
        const start = Math.floor((task.finishedAt ?? 0) / step) * step;
        const bucket = buckets.get(start) ?? copyOf();
        buckets.set(start, bucket);
        for (const row of rowsOf(task)) addTo(bucket.agents, row);
        const { id, agent, skill, status } = task;
        addSkill(bucket.skills, { agent, skill, ended: { [status.state]: 1 }, ...(activities.get(id) ?? NO_ACTIVITY) });
      }
      const last = tasks[BATCH - 1];
      after = last && { at: last.finishedAt ?? 0, id: last.id };
    }
    return { buckets, upTo: Math.max(from, upTo) };
  }
}

function copyOf(bucket?: Bucket): Bucket {
  return { agents: new Map(bucket?.agents), skills: new Map(bucket?.skills) };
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

function addSkill(rows: Map<string, SkillStatistics>, row: SkillStatistics): void {
  const key = `${row.agent} ${row.skill}`;
  const before = rows.get(key);
  const sum = { ...row, ended: sumOf(before?.ended ?? {}, row.ended) };
  for (const name of Object.keys(NO_ACTIVITY) as (keyof Activity)[]) sum[name] += before?.[name] ?? 0;
  rows.set(key, sum);
}

type ByState = Partial<Record<TaskState, number>>;

function sumOf(a: ByState, b: ByState): ByState {
  const sum = { ...a };
  for (const [state, amount] of Object.entries(b) as [TaskState, number][]) sum[state] = (sum[state] ?? 0) + amount;
  return sum;
}
