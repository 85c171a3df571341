/** Runs a task again from one of its steps, as a new task of the same caller. It is no successor, so its keys are new. */

import type { Actor } from "../../engine/records/audit.ts";
import { type TaskRecord, taskNotFound } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { inherit, newRecord, submit } from "../../engine/transitions/lifecycle.ts";
import { updateCosts } from "../../features/budgets/costs.ts";
import { updateEvents } from "../../features/events/records.ts";
import { joinContext } from "../../features/flow-control/overlap.ts";
import { addUnread } from "../../features/inbox/inbox.ts";
import { linkRerun } from "../../features/reruns/reruns.ts";
import type { Message } from "../../protocol/types.ts";
import { limitsOf } from "../../service/intake/terms.ts";
import { latestOf } from "../../service/resume/successors.ts";
import type { Runtime } from "../../service/runtime.ts";
import { type Operator, operatorIn } from "../identity.ts";
import type { Overview } from "../queries.ts";
import { refusal } from "./original.ts";
import { type Prepared, prepare } from "./plan.ts";
import type { RerunPlan } from "./views.ts";

/** After this, the original's list of reruns has changed its plan, so an old `confirm` is refused. */
const CONFIRM_RECORD_MS = 30 * 86_400_000;

/** For a task that was resumed, the plan is of its latest successor, whose record has all that both did. */
export async function planRerun(runtime: Runtime, overview: Overview, id: string, step: string): Promise<RerunPlan> {
  const { tasks } = runtime;
  return (await prepare(runtime, overview, await latestOf(tasks, await tasks.read(id)), step)).plan;
}

/** `confirm` is from the plan that the operator saw. Sent again, it resolves to the same task. */
export async function rerun(
  runtime: Runtime,
  overview: Overview,
  id: string,
  { step, confirm, operator }: { step: string; confirm: string; operator: Operator },
): Promise<TaskRecord> {
  const { tasks, env } = runtime;
  const now = tasks.now();
  const record = { key: `rerun of ${id} ${confirm}`, now, expiresAt: now + CONFIRM_RECORD_MS };
  let outcome = await env.store.outcome(record);
  if (!outcome) {
    const original = await latestOf(tasks, await tasks.read(id));
    const prepared = await prepare(runtime, overview, original, step);
    const by = operatorIn(original.caller.tenant, operator);
    // A request that came at the same time has changed the plan, if it was quicker.
    outcome =
      prepared.plan.confirm === confirm
        ? await tasks.create(begin(runtime, original, prepared, by), record)
        : await env.store.outcome(record);
    if (!outcome) throw refusal(original, "that is not its present plan. Make a dry run, and confirm what it lists");
  }
  if (!outcome.task) throw taskNotFound(id);
  await linkRerun(tasks, outcome.task);
  return outcome.task;
}

function begin({ tasks }: Runtime, original: TaskRecord, prepared: Prepared, by: Actor): Transaction {
  const { plan, key, agent, start, inherited, corrections, costCalls } = prepared;
  const { id: from, caller, contextId, skill, partialArtifacts, features } = original;
  const id = start.firstTaskId;
  const now = tasks.now();
  const parts = [{ text: `Run the task ${from} again from its ${plan.from}.` }];
  const messageId = `rerun-${id}`;
  const message: Message = { messageId, taskId: id, contextId, role: "ROLE_USER", parts, referenceTaskIds: [from] };
  // The first message has the limits that the caller set.
  const limits = limitsOf({ agent, caller, extensions: [] }, start.message, now);
  const head = { id, agent: agent.id, agentVersion: agent.version, caller, contextId, skill, partialArtifacts };
  const tx = tasks.begin(newRecord({ ...head, ...limits, createdAt: now }, messageId));
  const first = submit(tx, message, start);
  first.metadata = { rerunOf: from };
  inherit(tx, first, { ...inherited, requesters: original.chain?.requesters });
  tx.task.features.rerunOf = { from, key, by, unlinked: true };
  tx.audit({ kind: "ran-again", by, from, as: id, key });
  if (costCalls > 0) updateCosts(tx, { calls: costCalls });
  if (features.events) updateEvents(tx, { headers: features.events.headers });
  for (const correction of corrections)
    addUnread(tx, { messageId: correction.messageId }, JSON.stringify({ ...correction, taskId: id }));
  joinContext(tx, agent, true, true);
  return tx;
}
