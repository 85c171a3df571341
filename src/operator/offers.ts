/** The actions that an operator can take on a task. */

import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { describeKey } from "../engine/run/keys.ts";
import { changeIdOf, whyNotResumable } from "./actions.ts";
import type { TaskDetail } from "./views.ts";

/** `agent` matters only for a task that has ended. */
export function offersFor(task: TaskRecord, agent?: PreparedAgent): Pick<TaskDetail, "actions" | "change"> {
  const { finishedAt, held, remedy } = task;
  if (finishedAt !== undefined) return { actions: task.resume?.as || whyNotResumable(task, agent) ? [] : ["resume"] };
  if (held === undefined) return { actions: ["cancel"] };
  const actions: TaskDetail["actions"] = [...(remedy ? [remedy.kind] : []), "release", "fail", "cancel"];
  if (remedy?.kind !== "accept") return { actions };
  const { key, was, now } = remedy;
  return { actions, change: { id: changeIdOf(remedy), operation: describeKey(key), was, now } };
}
