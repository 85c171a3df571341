/**
 * The part of "run again from a step" that goes on after the request: the new task asks its kept approvals again, and
 * names itself in the original's audit log. `operator/rerun/` creates the task.
 */

import type { Feature } from "../../engine/feature.ts";
import { approve } from "../../engine/operations/question.ts";
import type { Actor } from "../../engine/records/audit.ts";
import { CALLS_KEY } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { TaskRepository } from "../../engine/repository/task-repository.ts";
import type { Live, Plan } from "../../engine/run/operation.ts";
import type { Run } from "../../engine/run/run.ts";
import { ifDamaged } from "../../engine/storage.ts";
import { endWait } from "../../engine/transitions/waits.ts";
import { Rejected } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import type { FeatureEnvironment } from "../environment.ts";

/** A task's record must stay small, so it names only its latest reruns. Its audit log has them all. */
const MAX_LISTED = 20;

/** Otherwise the person would take it for the approval that they have given already. */
const REPEATS = "An operator is running an earlier task again. What you approve here may have been done once already.";

declare module "../../engine/records/journal.ts" {
  interface CallRecord {
    /** The approval was given for another task, and must be given again. A resume inherits this with the journal. */
    askAgain?: boolean;
  }
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** The task that this one runs again, and the key of the step. `unlinked`: that task does not name this one yet. */
    rerunOf?: Readonly<{ from: string; key: string; by: Actor; unlinked?: true }>;
    /** The ids of the tasks that run this one again, the latest last. */
    reruns?: readonly string[];
  }
}

declare module "../../engine/records/audit.ts" {
  interface FeatureActions {
    ranAgain: { kind: "ran-again"; by: Actor; from: string; as: string; key: string };
  }
}

/** `notices` is the feature that calls a question's `notify`. */
export function reruns({ tasks, limits }: FeatureEnvironment, notices: Feature): Feature {
  return {
    operations({ run, perform }) {
      if (!run.start.rerun) return {};
      return {
        approve: (name, question, options) =>
          perform("approve", name, (what) =>
            askingAgain(run, name, approve(limits, [notices], what, name, question, options)),
          ),
      };
    },
    dueAt: ({ features, createdAt }) => (features.rerunOf?.unlinked ? createdAt : undefined),
    onDue: ({ current }) => (current.features.rerunOf?.unlinked ? (task) => linkRerun(tasks, task) : undefined),
  };
}

/**
 * An expired operation runs during the replay, and nothing else begins until the replay has caught up. The code then
 * gets the recorded approval, because the kept steps were made with that.
 */
function askingAgain(run: Run, name: string, plan: Plan): Plan {
  const isKept = (key: string): boolean => run.history.calls.get(key)?.askAgain === true;
  const live: Live = async (operation) => {
    const { key } = operation;
    operation.preface = [{ text: REPEATS }];
    const approval = await plan.live(operation);
    if (!isKept(key)) return approval;
    if (!isObject(approval) || approval.approved !== true)
      throw new Rejected(`The approval ${quote(name)} was not given again, so nothing was run again.`);
    await operation.write((tx) => {
      tx.record({ key: CALLS_KEY, value: { [key]: { askAgain: false } } });
      endWait(tx, key);
    });
    return approval;
  };
  return { ...plan, live, hasExpired: ({ key }) => isKept(key) };
}

/** Records the new task in the original. The request does this too, but may have crashed first. */
export async function linkRerun(tasks: TaskRepository, { id, features: { rerunOf } }: TaskRecord): Promise<void> {
  if (!rerunOf?.unlinked) return;
  const { from, key, by } = rerunOf;
  await tasks
    .apply(from, (tx) => {
      const { reruns: known = [] } = tx.current.features;
      if (known.includes(id)) return;
      tx.task.features.reruns = [...known, id].slice(-MAX_LISTED);
      tx.audit({ kind: "ran-again", by, from, as: id, key });
    })
    .catch(ifDamaged(undefined));
  await tasks.apply(id, (tx) => {
    if (tx.current.features.rerunOf?.unlinked) tx.task.features.rerunOf = { from, key, by };
  });
}
