/**
 * Begins a task for each tick of the agents' schedules. Every worker with the version that was deployed last tries, and
 * the tick's idempotency record lets one win.
 */

import { hash } from "node:crypto";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { PreparedSchedule } from "../../agent/schedules.ts";
import { isUnavailable } from "../../engine/outages.ts";
import type { Scheduler } from "../../engine/scheduler.ts";
import type { IdempotencyRecord } from "../../engine/storage.ts";
import { type Caller, DEFAULT_TENANT } from "../../protocol/caller.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import { describeError } from "../../telemetry/log.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { currentMarks, raiseMark } from "./tick-marks.ts";

/** After a failure, or while a newer version has the schedules. */
const RETRY_MS = 1000;
/** A tick's idempotency record lasts this long after the next tick. By then no replica would choose the old one. */
const RECORD_MARGIN_MS = 86_400_000;

export interface Tick {
  agent: PreparedAgent;
  caller: Caller;
  message: Message;
  idempotency?: IdempotencyRecord;
}

export class Schedules {
  readonly #env: FeatureEnvironment;
  readonly #scheduler: Scheduler;
  readonly #send: (tick: Tick) => Promise<unknown>;

  constructor(env: FeatureEnvironment, scheduler: Scheduler, send: (tick: Tick) => Promise<unknown>) {
    this.#env = env;
    this.#scheduler = scheduler;
    this.#send = send;
  }

  /** Call it again when an agent has been redefined. */
  start(): void {
    for (const agent of this.#env.agents.values()) void this.#env.alarms.run(() => this.#wake(agent));
  }

  /**
   * `lastRunAt` is when this process last ran the agent's schedules. It stands in for a mark that is gone, because in a
   * rolling restart of one version, replicas with different schedules delete each other's.
   */
  async #wake(agent: PreparedAgent, lastRunAt?: number): Promise<void> {
    const { agents, alarms, store, tasks } = this.#env;
    const isCurrent = (): boolean => agents.get(agent.id) === agent;
    if (!isCurrent()) return;
    let [next, ranAt] = [tasks.now() + RETRY_MS, lastRunAt];
    try {
      if ((await this.#scheduler.hasLatest?.(agent.id)) === false) {
        ranAt = undefined;
        return;
      }
      const now = tasks.now();
      const marks = await currentMarks(store.db, agent);
      const ticks = agent.schedules.map((one, at) => this.#catchUp(agent, one, marks[at], lastRunAt, now));
      [next, ranAt] = [Math.min(...(await Promise.all(ticks))), now];
    } finally {
      if (isCurrent()) alarms.set(`schedules ${agent.id}`, next, () => this.#wake(agent, ranAt));
    }
  }

  /** Runs the latest tick that has not run, and none before it. Resolves to the time of the next. */
  async #catchUp(
    agent: PreparedAgent,
    schedule: PreparedSchedule,
    mark: number | undefined,
    lastRunAt: number | undefined,
    now: number,
  ): Promise<number> {
    const { store, log } = this.#env;
    const { name, tickAfter } = schedule;
    const doneUntil = mark ?? lastRunAt ?? now;
    const at = latestTick(schedule, doneUntil, now);
    if (at !== undefined) {
      const key = hash("sha256", JSON.stringify(["tick", agent.id, name, at]), "base64url");
      const expiresAt = Math.min(tickAfter(at), Number.MAX_SAFE_INTEGER / 2) + RECORD_MARGIN_MS;
      await this.#send({ ...tickOf(agent, schedule, at), idempotency: { key, now, expiresAt } }).catch(
        (error: unknown) => {
          if (isUnavailable(error)) throw error;
          // Its task has run, and has been deleted.
          if (error instanceof A2AError && error.code === "TASK_NOT_FOUND") return;
          log.error({ agent: agent.id, schedule: name, error: describeError(error) }, "A schedule's tick was refused");
        },
      );
    }
    if (at !== undefined || mark === undefined) await raiseMark(store.db, agent, schedule, at ?? now);
    return tickAfter(Math.max(now, doneUntil));
  }
}

/** All ticks of a schedule share a context, so they share `task.memory`, and `overlap` applies to them. */
export function tickOf(agent: PreparedAgent, { name, parts, skill }: PreparedSchedule, at: number): Tick {
  const subject = `schedule:${name}`;
  const scheduledAt = new Date(at).toISOString();
  const scopes = [...(agent.skills.get(skill ?? agent.firstSkill)?.scopes ?? [])];
  return {
    agent,
    caller: { tenant: DEFAULT_TENANT, subject, scopes },
    message: {
      messageId: `${subject}:${scheduledAt}`,
      contextId: subject,
      role: "ROLE_USER",
      parts: structuredClone(parts),
      metadata: compact({ skillId: skill, scheduledAt }),
    },
  };
}

/** The last tick in the period after `from`, up to `to`. It bisects, as a long downtime may have millions. */
function latestTick({ tickAfter }: PreparedSchedule, from: number, to: number): number | undefined {
  let latest = tickAfter(from);
  if (latest > to) return undefined;
  for (let noneAfter = to; tickAfter(latest) <= to; ) {
    const middle = Math.floor((latest + noneAfter) / 2);
    const next = tickAfter(middle);
    if (next <= to) latest = next;
    else noneAfter = middle;
  }
  return latest;
}
