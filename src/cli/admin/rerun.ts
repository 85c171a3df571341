/** `errand admin rerun`: prints what would be repeated, or with `--confirm` starts the new task. */

import { notesOn, type RerunPlan } from "../../operator/rerun/views.ts";
import type { TaskSummary } from "../../operator/views.ts";
import { printableLine } from "../../protocol/printable.ts";
import { connect } from "./connection.ts";
import type { AdminFlags } from "./flags.ts";
import { show } from "./reading.ts";

export interface RerunFlags extends AdminFlags {
  from: string;
  confirm?: string;
}

export async function rerun(id: string, flags: RerunFlags): Promise<void> {
  const { from: step, confirm } = flags;
  const call = await connect(flags);
  const path = `tasks/${encodeURIComponent(id)}/rerun`;
  if (confirm !== undefined) {
    const answer = await call<{ task: TaskSummary }>(path, { step, confirm });
    return show(flags, answer, `The new task is ${printableLine(answer.task.id)}.`);
  }
  const plan = await call<RerunPlan>(path, { step, dryRun: true });
  const lines = [
    "These are done again, under new idempotency keys:",
    ...plan.repeated.map(
      ({ operation, outcome }) => `  ${operation}, which ${outcome === "failed" ? "failed" : `was ${outcome}`}`,
    ),
    ...(plan.omitted ? [`  and ${plan.omitted} more`] : []),
    ...notesOn(plan),
    `Nothing was done: add --confirm ${plan.confirm} to do it.`,
  ];
  show(flags, plan, lines.map(printableLine).join("\n"));
}
