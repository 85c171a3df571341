/** Creates a child's task, and finds it again after a lost reply. */

import type { Client } from "../../client/client.ts";
import type { Following } from "../../client/following/following.ts";
import { isTransient } from "../../client/retry.ts";
import { streamRequest } from "../../client/whole-request.ts";
import type { Child } from "../../engine/records/child.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { requestersOf } from "../../engine/transitions/requesters.ts";
import {
  type Cost,
  DELEGATION_EXTENSION,
  minus,
  reportedCost,
  type Terms,
  takesTerms,
  tighter,
} from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact, type JsonObject } from "../../protocol/json.ts";
import type { Message, Part, Task, TaskStatusUpdateEvent } from "../../protocol/types.ts";
import { contextIn } from "../../telemetry/trace-context.ts";
import { costOf, pay } from "../budgets/costs.ts";
import type { Lease } from "./lease.ts";
import { agentOf } from "./records.ts";

const MAX_NAME_LENGTH = 200;

export function depthLeft({ chain }: TaskRecord, limit: number): number {
  return Math.min(chain?.depthLeft ?? Infinity, limit);
}

export function withTerms(metadata: JsonObject | undefined, terms: Terms): JsonObject {
  return { ...metadata, [DELEGATION_EXTENSION]: compact(terms) };
}

export function nameOf({ card }: Client): string {
  return card.name.slice(0, MAX_NAME_LENGTH) || "The agent";
}

/** Sends the first message. A retry differs only in the remaining time and budget. */
export function begin({ env, task, child, signal }: Lease, client: Client, parts: Part[]): Following {
  const { parts: _, skill, metadata, acceptedOutputModes, requestMetadata, ...links } = child.request ?? {};
  const { chain, deadline = Infinity } = task;
  const terms: Terms = {
    parent: { taskId: task.id, agent: task.agent },
    ...contextIn(task, child.id),
    timeoutMs: child.closing ? 0 : Math.max(0, Math.min(child.deadline, deadline) - env.tasks.now()),
    budget: tighter(child.budget, chain?.budget && minus(chain.budget, costOf(task))),
    depthLeft: Math.max(0, depthLeft(task, env.limits.delegationDepth) - 1),
    resumes: child.resumes?.childId,
    bindSkill: (child.standIn && skill !== undefined) || undefined,
    requesters: !child.local && takesTerms(client.card) ? requestersOf(task) : undefined,
  };
  const message: Message = compact({
    ...links,
    messageId: child.id,
    contextId: child.contextId,
    role: "ROLE_USER",
    parts,
    metadata: withTerms(skill === undefined ? metadata : { ...metadata, skillId: skill }, terms),
  });
  const request = compact({ message, configuration: compact({ acceptedOutputModes }), metadata: requestMetadata });
  return streamRequest(client, request, signal);
}

/** Searches the child's context for the task that the first message created, if the agent can list tasks. */
export async function search({ child, signal }: Lease, client: Client): Promise<Task | "absent" | "unknown"> {
  const { contextId, id } = child;
  if (contextId === undefined || client.interface.protocolVersion === "0.3") return "unknown";
  // A context that was created for this child holds no other task, so the agent need not keep a history.
  const isOurs = (task: Task): boolean =>
    task.contextId === contextId &&
    (contextId === id || task.history?.some(({ messageId }) => messageId === id) === true);
  try {
    return (await client.listTasks({ contextId }, { signal })).tasks.find(isOurs) ?? "absent";
  } catch (error) {
    if (error instanceof A2AError && !isTransient(error)) return "unknown";
    throw error;
  }
}

export function costIn({ metadata, status }: Task | TaskStatusUpdateEvent): Cost | undefined {
  return reportedCost(metadata) ?? reportedCost(status.message?.metadata);
}

/** A child reports its total, so a repeated or lower report adds nothing. */
export function account(tx: Transaction, child: Child, reported: Cost = {}): void {
  const added = minus(reported, child.cost);
  for (const [unit, total] of Object.entries(reported)) child.cost[unit] = Math.max(total, child.cost[unit] ?? 0);
  pay(tx, child.local ? undefined : agentOf(child), added);
}
