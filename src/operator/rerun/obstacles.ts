/** Why a task cannot be run again from a step. Each reason ends with what the operator can do. */

import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { AuditRow } from "../../engine/records/audit.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { TaskReader } from "../../engine/repository/task-reader.ts";
import { describeKey, readKey } from "../../engine/run/keys.ts";
import { readTerms } from "../../protocol/delegation.ts";
import { quote } from "../../protocol/json.ts";
import { GRAPH_STEP } from "../../protocol/model-calls.ts";
import { stateName } from "../../protocol/states.ts";
import { reportIn } from "../../service/resume/inheritance.ts";
import type { Overview } from "../queries.ts";
import { delegationsOf } from "../summaries.ts";
import type { Cut } from "./cut.ts";
import type { Original } from "./original.ts";

const MAX_DESCENDANTS = 2000;

export function obstacleInTask({ task, history }: Original, agent: PreparedAgent): string | undefined {
  const parent = task.chain?.parent ?? readTerms(history.start.message.metadata, "message.metadata")?.parent;
  if (task.finishedAt === undefined)
    return `it is ${stateName(task.status.state)}, so both would work at once. Cancel it first, or wait for its end`;
  if (parent)
    return `it was delegated, and its parent would neither get the result nor ask for approval again. Run the parent ${parent.taskId} again`;
  if (agent.executor || agent.standIn) return "its agent keeps no steps of its own. Send its message again";
  if (history.unplaced.size > 0)
    return "an earlier release resumed it, and did not record the order of its steps. Send its message again";
  return undefined;
}

export function obstacleInCut(cut: Cut, { history, begun }: Original): string | undefined {
  const graphStep = `step:${GRAPH_STEP}#1`;
  if (cut.kept.length > 0 && begun.has(graphStep)) {
    const first = describeKey(history.results[0]?.key ?? "");
    return `a graph's checkpoints cannot be turned back. Run it again from the start, which is ${first}`;
  }
  return openChild(cut) ?? spentEventUrl(cut);
}

/** The journal has a child's question and not its end, and a new child would not have asked that. */
function openChild({ kept }: Cut): string | undefined {
  const asking = new Map<string, string>();
  for (const entry of kept) {
    const report = reportIn(entry);
    if (report && "question" in report) asking.set(report.delegationId, asking.get(report.delegationId) ?? entry.key);
    else if (report) asking.delete(report.delegationId);
  }
  const [key] = asking.values();
  return (
    key &&
    `at that step the child of ${describeKey(key)} was waiting for an answer. Choose a step before that delegation, or after its end`
  );
}

/** An event's URL names its task. Whoever got it from a kept operation would post to the original. */
function spentEventUrl({ kept, dropped }: Cut): string | undefined {
  for (const [at, { key }] of kept.entries()) {
    const { kind, name } = readKey(key);
    if (kind !== "eventUrl") continue;
    const isWait = (entry: { key: string }): boolean =>
      entry.key.startsWith("waitFor:") && readKey(entry.key).name === name;
    const sender = kept.slice(at).find((entry) => /^(step|delegate|answer):/.test(entry.key));
    const isOver = kept.some((entry) => isWait(entry) && !entry.error) && !dropped.some(isWait);
    if (sender && !isOver)
      return `${describeKey(sender.key)} may have given out the URL of the event ${quote(name)}, which leads to the original task. Choose that step or an earlier one`;
  }
  return undefined;
}

/** A kept child has ended, so its approval cannot be asked again, and the parent's next steps may rest on it. */
export async function approvalInChild(
  tasks: TaskReader,
  overview: Overview,
  { task, earlierIds }: Original,
  { kept }: Cut,
): Promise<string | undefined> {
  const children = kept.flatMap((entry) => {
    const report = reportIn(entry);
    return report ? { ...entry, id: report.delegationId, childId: report.childId ?? report.task?.id } : [];
  });
  if (children.length === 0) return undefined;
  const own: AuditRow[] = [];
  for (const id of [...earlierIds, task.id]) own.push(...(await overview.auditLog(id, "action")));
  const relayedAt = own.filter((row) => hasApproval(row, true)).map(({ at }) => at);
  const began = new Map(
    own.flatMap(({ at, entries }) =>
      entries.flatMap((entry) => (entry.kind === "delegated" ? [[entry.id, at] as const] : [])),
    ),
  );
  for (const { key, at: end, id, childId } of children) {
    const child = childId === undefined ? undefined : await tasks.find(childId);
    // Of a child that is not in this store, only the answers that went through its parent are known.
    const wasApproved = child
      ? await hasApprovalBelow(tasks, overview, child)
      : relayedAt.some((at) => at >= (began.get(id) ?? 0) && at <= end);
    if (wasApproved)
      return `an approval was given in the child of ${describeKey(key)}, which has ended and cannot ask again. Choose a step before that delegation`;
  }
  return undefined;
}

async function hasApprovalBelow(tasks: TaskReader, overview: Overview, top: TaskRecord): Promise<boolean> {
  const ids = new Set([top.id]);
  for (const id of ids) {
    const task = await tasks.find(id);
    if (!task) continue;
    const auditLog = await overview.auditLog(id, "action");
    if (ids.size > MAX_DESCENDANTS || auditLog.some((row) => hasApproval(row, false))) return true;
    if (task.resume?.from) ids.add(task.resume.from);
    for (const { delegation } of delegationsOf(task, auditLog)) if (delegation.childId) ids.add(delegation.childId);
  }
  return false;
}

function hasApproval({ entries }: AuditRow, onlyOfChild: boolean): boolean {
  return entries.some((entry) => entry.kind === "answered" && entry.approved && (!onlyOfChild || entry.question.from));
}
