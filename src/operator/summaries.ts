/** Converts stored records to summary views. */

import { maskedJson } from "../engine/masked-json.ts";
import type { AuditRow, DelegationEntry } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { actorOf, shortened, textIn } from "../engine/transitions/audit.ts";
import { costOf } from "../features/budgets/costs.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import { delegationEntry } from "../features/delegation/records.ts";
import { causeOf, localParentId } from "../store/search-keys.ts";
import { idsOf } from "../telemetry/telemetry.ts";
import type { Delegation, ListedTask, TaskSummary } from "./views.ts";

export function iso(time: number): string;
export function iso(time: number | undefined): string | undefined;
export function iso(time: number | undefined): string | undefined {
  // A very long timeout may end after the year 9999.
  return time === undefined ? undefined : new Date(Math.min(time, LAST_TIME)).toISOString();
}

/** Longer than any excerpt. */
const MAX_MASKED_LENGTH = 4096;
const LAST_TIME = Date.UTC(9999, 11, 31);

export function summaryOf(task: TaskRecord): TaskSummary {
  const { id, contextId, agent, skill, status, held, messageId } = task;
  const { traceId, requestId, parentTaskId } = idsOf(task);
  return {
    id,
    contextId,
    agent,
    version: task.agentVersion,
    skill,
    caller: actorOf(task.caller),
    state: status.state,
    statusText: status.message && excerptOf(textIn(status.message.parts)),
    createdAt: iso(task.createdAt),
    endedAt: iso(task.finishedAt),
    deadline: iso(task.deadline),
    held,
    cost: costOf(task),
    messageId,
    traceId,
    requestId,
    parentTaskId,
    resumedFrom: task.resume?.from,
    resumedAs: task.resume?.as,
    rerunOf: task.features.rerunOf?.from,
    reruns: task.features.reruns,
  };
}

/** A summary with what only a list shows. `origin` is the descendant whose error has failed it. */
export function listedOf(task: TaskRecord, origin?: TaskRecord): ListedTask {
  const cause = origin ? `In ${origin.agent}: ${causeText(origin)}` : causeText(task);
  return { ...summaryOf(task), cause, delegatedBy: localParentId(task) };
}

export function causeText(task: TaskRecord): string | undefined {
  const cause = causeOf(task);
  return cause && excerptOf(cause);
}

/** The start of a text, with its secrets masked. */
export function excerptOf(text: string): string {
  return shortened(withLinksHidden(maskedJson(text, MAX_MASKED_LENGTH)));
}

export function delegationOf({ name, agent, local, childId, outcome = "open", cost }: DelegationEntry): Delegation {
  return { name, agent, local, childId, outcome, cost };
}

export interface TimedDelegation {
  delegation: Delegation;
  start: number;
  end?: number;
}

/** All the task's delegations. Ended ones come from the audit log, and open ones from the child rows. */
export function delegationsOf({ children }: TaskRecord, auditLog: readonly AuditRow[]): TimedDelegation[] {
  const byId = new Map<string, TimedDelegation>();
  for (const { at, entries } of auditLog) {
    for (const entry of entries) {
      if (entry.kind !== "delegated" && entry.kind !== "delegation-ended") continue;
      const end = entry.kind === "delegated" ? undefined : at;
      byId.set(entry.id, { delegation: delegationOf(entry), start: byId.get(entry.id)?.start ?? at, end });
    }
  }
  for (const [, child] of children.all()) {
    if (child.closed === undefined)
      byId.set(child.id, { delegation: delegationOf(delegationEntry("delegated", child)), start: child.openedAt });
  }
  return [...byId.values()];
}
