/** Waits until tasks have nothing more to do, and moves a test's clock. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { readTask } from "../engine/read/read-task.ts";
import { isNewer, type TaskRecord } from "../engine/records/task.ts";
import { type Result, resultOfTask } from "../protocol/result.ts";
import type { Runtime } from "../service/runtime.ts";
import type { VirtualScheduler } from "./virtual-scheduler.ts";

interface VirtualTime {
  /** Resolves to the task once it has ended or can only wait. */
  atRest(id: string): Promise<Result>;
  advance(until: number): Promise<void>;
}

export function virtualTime(runtime: Runtime, scheduler: VirtualScheduler, clock: { now: number }): VirtualTime {
  const { store, alarms, agents } = runtime.env;
  const ids = [...agents.keys()];

  /** Finds the task, or a local descendant of it, that has something to do now. */
  const findBusy = async (id: string): Promise<TaskRecord | undefined> => {
    await alarms.idle();
    const task = await runtime.tasks.waitUntil(id, () => true);
    const children = task.children.all().map(([, child]) => child);
    if (task.readyAt !== undefined || (task.wakeAt ?? Infinity) <= clock.now || children.some(({ syncing }) => syncing))
      return task;
    for (const { local, taskId: childId } of children) {
      const busy = local && childId !== undefined && (await findBusy(childId));
      if (busy) return busy;
    }
    if (waitsForSlot(task)) await settle(() => true);
    await alarms.idle();
    return isNewer(await runtime.tasks.read(id), task) ? task : undefined;
  };

  const atRest = async (id: string): Promise<Result> => {
    for (let busy = await findBusy(id); busy; busy = await findBusy(id)) {
      const seen = busy;
      await runtime.tasks.waitUntil(busy.id, (task) => isNewer(task, seen));
    }
    return resultOfTask(structuredClone(await readTask(store, await runtime.tasks.waitUntil(id, () => true))));
  };

  /** Resolves when every task is paused, has ended, or waits only for steps that `mayRun`. */
  const settle = async (mayRun: (step: string) => boolean): Promise<void> => {
    for (; ; await nextTurn()) {
      const { runs } = runtime.runner;
      const stalled = runs.every(({ task, awaited }) => awaited?.every((key) => mayRun(task.id + key)));
      const [next] = await store.timers(ids, 1);
      if (runtime.delegator.busy || alarms.busy || (next && next.wakeAt <= clock.now)) continue;
      if (stalled && (await store.ready(ids, runs.length + 1)).length === runs.length && !alarms.busy) return;
    }
  };

  const advance = async (until: number): Promise<void> => {
    // Wait for steps that a timer starts, but not for steps that the test has left running.
    await settle(() => true);
    const leftRunning = new Set(
      runtime.runner.runs.flatMap(({ task, awaited = [] }) => awaited.map((key) => task.id + key)),
    );
    for (;;) {
      const [timer] = await store.timers(ids, 1);
      const next = Math.min(timer?.wakeAt ?? Infinity, alarms.next);
      if (next > until) break;
      clock.now = Math.max(clock.now, next);
      // Several may be due at the same moment.
      const due = await store.timers(ids, Number.MAX_SAFE_INTEGER, clock.now + 1);
      for (const { id } of due) await scheduler.tick(id);
      alarms.fireDue();
      await settle((step) => leftRunning.has(step));
    }
    clock.now = until;
  };

  return { atRest, advance };
}

/** Other tasks may be about to free that slot. */
function waitsForSlot({ features, waits }: TaskRecord): boolean {
  return features.overlap === "queued" || waits.tagged("not a timer").some(([, { kind }]) => kind === "slot");
}
