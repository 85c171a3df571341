/** Replays open tasks against the code that this process has, with no effect. */

import { codeFor } from "../../agent/versions.ts";
import type { Feature } from "../../engine/feature.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { checkReplay, type Verdict } from "../../engine/replay-check.ts";
import { ifDamaged } from "../../engine/storage.ts";
import type { FeatureEnvironment } from "../environment.ts";

export interface Checked {
  task: TaskRecord;
  verdict: Verdict;
}

/** Leaves out a task that `isWanted` refuses, is damaged or has been deleted. */
export async function checkTasks(
  env: FeatureEnvironment,
  features: readonly Feature[],
  ids: readonly string[],
  isWanted: (task: TaskRecord) => boolean,
): Promise<Checked[]> {
  const check = async (id: string): Promise<Checked | []> => {
    // From the store, because a commit changes the waits of a cached record in place.
    const task = await env.store.task(id);
    const agent = task && codeFor(env.agents, task);
    if (!task || !agent || task.finishedAt !== undefined || !isWanted(task)) return [];
    return { task, verdict: await checkReplay(env, features, agent, task) };
  };
  return (await Promise.all(ids.map((id) => check(id).catch(ifDamaged<[]>([]))))).flat();
}
