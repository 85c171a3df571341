/**
 * After a start or a redefinition, replays the paused tasks in the background, and holds those that the code cannot go
 * on with. Nothing else is written, so a question that is open stays as the person saw it.
 */

import { setTimeout as delay } from "node:timers/promises";
import type { Feature } from "../../engine/feature.ts";
import { retryWhileUnavailable } from "../../engine/outages.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { heldLogMessage } from "../../engine/run/holds.ts";
import type { AgentVersion, Scheduler } from "../../engine/scheduler.ts";
import { hold } from "../../engine/transitions/lifecycle.ts";
import { textOfKey } from "../../store/keys.ts";
import { readMark, setMark } from "../../store/marks.ts";
import { openTasksByVersion, pausedTasks } from "../../store/open-tasks.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { type Checked, checkTasks } from "./check-tasks.ts";

const PAGE_SIZE = 20;
/** After each full page it rests this many times as long as the page took, but no longer than `MAX_REST_MS`. */
const REST_FACTOR = 3;
const MAX_REST_MS = 1000;
/** A replay may have killed the process. So after this many checks that never ended, the next start makes none. */
const MAX_UNFINISHED = 2;
const WATCH_MS = 2000;

export class DeployCheck {
  readonly #env: FeatureEnvironment;
  readonly #scheduler: Scheduler;
  readonly #features: readonly Feature[];
  /** The versions that other replicas run. Their tasks are checked when they fall to this one. */
  readonly #elsewhere = new Map<string, AgentVersion>();
  #last: Promise<void> = Promise.resolve();

  constructor(env: FeatureEnvironment, scheduler: Scheduler, features: readonly Feature[]) {
    this.#env = env;
    this.#scheduler = scheduler;
    this.#features = features;
  }

  /** Resolves when these agents' tasks have been checked. It never rejects. */
  start(agents: readonly string[]): Promise<void> {
    if (this.#scheduler.takes) this.#watch();
    return this.#next(async () => {
      const open = await openTasksByVersion(this.#env.store.db);
      for (const version of open.filter(({ agent }) => agents.includes(agent))) {
        if (this.#scheduler.takes?.(version) ?? true) await this.#check(version);
        else this.#remember(version);
      }
    });
  }

  #next(work: () => Promise<void>): Promise<void> {
    const { alarms } = this.#env;
    const before = this.#last;
    this.#last = alarms.run(() => before.then(() => retryWhileUnavailable(work, () => alarms.stopped)));
    return this.#last;
  }

  #remember({ agent, version }: AgentVersion): void {
    this.#elsewhere.set(`${agent} ${version}`, { agent, version });
  }

  #watch(): void {
    const { alarms, tasks } = this.#env;
    for (const version of this.#scheduler.versionsElsewhere?.() ?? [])
      if (!this.#scheduler.takes?.(version)) this.#remember(version);
    for (const [key, version] of this.#elsewhere) {
      if (this.#scheduler.takes?.(version) && this.#elsewhere.delete(key)) void this.#next(() => this.#check(version));
    }
    alarms.set("deploy check", tasks.now() + WATCH_MS, async () => this.#watch());
  }

  async #check(version: AgentVersion): Promise<void> {
    const { store, alarms, log } = this.#env;
    const mark = ["unfinished checks", version.agent];
    const unfinished = (await readMark(store.db, mark)) ?? 0;
    let marked = false;
    let count = 0;
    try {
      for await (const ids of pausedTasks(store.db, version, PAGE_SIZE)) {
        if (alarms.stopped) return;
        if (!marked) await store.db.transaction(setMark(mark, unfinished + 1));
        marked = true;
        if (unfinished >= MAX_UNFINISHED) {
          const why = "Paused tasks are not checked against this code, as the last two checks have not ended";
          return log.warn({ agent: version.agent }, `${why}. Run: errand replay`);
        }
        const began = performance.now();
        for (const checked of await checkTasks(this.#env, this.#features, ids, isAtRest)) await this.#holdIf(checked);
        count += ids.length;
        if (ids.length === PAGE_SIZE) await delay(Math.min(REST_FACTOR * (performance.now() - began), MAX_REST_MS));
      }
      const about = { agent: version.agent, version: textOfKey(version.version), tasks: count };
      if (count > 0) log.info(about, "The paused tasks have been checked against this code");
    } finally {
      if (marked) await store.db.transaction(setMark(mark, 0));
    }
  }

  async #holdIf({ task, verdict }: Checked): Promise<void> {
    if (typeof verdict === "string" || this.#env.alarms.stopped) return;
    const applied = await this.#env.tasks.apply(task.id, (tx) => {
      const isUnchanged = tx.current.epoch === task.epoch && isAtRest(tx.task);
      if (isUnchanged) hold(tx, verdict);
      return isUnchanged;
    });

    if (applied?.result) this.#env.log.error({ ...idsOf(task), why: verdict.why }, heldLogMessage(verdict.remedy));
  }
}

function isAtRest({ readyAt, held, finishedAt, epoch }: TaskRecord): boolean {
  return epoch > 0 && readyAt === undefined && held === undefined && finishedAt === undefined;
}
