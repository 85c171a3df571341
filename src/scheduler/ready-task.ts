import { isQuestion } from "../engine/records/wait.ts";
import type { Scheduled } from "../engine/scheduler.ts";
import { keyOf, ownerKey, versionKey } from "../store/keys.ts";
import type { ReadyTask } from "../store/store.ts";
import type { LanePath } from "./slots.ts";

export function readyTaskOf(task: Scheduled): ReadyTask {
  const { id, agent, epoch, caller, waits } = task;
  const answered = epoch > 0 && waits.tagged("settled").some(([, wait]) => isQuestion(wait) && wait.answer);
  return {
    id,
    agent,
    epoch,
    version: versionKey(task.agentVersion),
    tenant: keyOf(caller.tenant),
    caller: keyOf(caller.subject),
    owner: ownerKey(task),
    answered,
  };
}

/** A person waits for a task that was just answered, so such tasks have a lane of their own. */
export function laneOf({ tenant, caller, owner, answered }: ReadyTask): LanePath {
  return [tenant, caller, answered ? `${owner} answered` : owner];
}
