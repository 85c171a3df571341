/** A stand-in forwards the caller's whole message to a child, and ends as that child does. */

import { equalJson } from "../../client/following/reconcile.ts";
import type { Child, ChildOutcome } from "../../engine/records/child.ts";
import type { Start } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { isOwnedBy } from "../../engine/records/task.ts";
import { scanned } from "../../engine/scan.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { closeArtifact, openSince } from "../../engine/transitions/artifacts.ts";
import { finish } from "../../engine/transitions/lifecycle.ts";
import type { StatusDetails } from "../../engine/transitions/status.ts";
import { setStatus } from "../../engine/transitions/status.ts";
import { withoutTerms } from "../../protocol/delegation.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Message, Task } from "../../protocol/types.ts";
import type { Store } from "../../store/store.ts";
import { respondWithMessage } from "../direct-reply/direct-reply.ts";
import type { Lease } from "./lease.ts";
import { settleChild } from "./transitions.ts";

/** The maximum number of earlier tasks, and of references, that are searched for a child. */
const MAX_LOOKUPS = 100;

/** The latest child, because a stand-in may have given one up and forwarded to another agent. */
function childOf(task: TaskRecord | undefined): Child | undefined {
  const children = task?.children.all() ?? [];
  return children.findLast(([, { standIn }]) => standIn)?.[1];
}

/** The rest of the caller's request, with our ids replaced by the child's. Only the caller's tasks are looked up. */
export async function carriedOver(
  store: Store,
  task: TaskRecord,
  { message, metadata, extensions, acceptedOutputModes }: Start,
  target: string,
): Promise<Pick<Child, "contextId" | "extensions"> & { request: Omit<NonNullable<Child["request"]>, "parts"> }> {
  const childIn = (other: TaskRecord | undefined): Child[] => {
    const child = other && isOwnedBy(other, task) ? childOf(other) : undefined;
    return child?.target === target ? [child] : [];
  };
  const referred = await Promise.all(message.referenceTaskIds?.slice(0, MAX_LOOKUPS).map((id) => store.task(id)) ?? []);
  const referenceTaskIds = referred.flatMap(childIn).flatMap(({ taskId }) => taskId ?? []);
  const earlier = await store.exchanges(task, task.contextId, task.id, MAX_LOOKUPS);
  const children = earlier.flatMap((exchange) => childIn(exchange.task));
  const last =
    children.find(({ taskId, closed }) => taskId !== undefined || closed === "replied") ??
    children.find(({ wanted }) => wanted);
  return {
    contextId: last?.contextId,
    request: {
      metadata: message.metadata,
      acceptedOutputModes: acceptedOutputModes.length > 0 ? acceptedOutputModes : undefined,
      extensions: message.extensions,
      referenceTaskIds: referenceTaskIds.length > 0 ? referenceTaskIds : undefined,
      requestMetadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    },
    extensions: extensions.length > 0 ? extensions : undefined,
  };
}

/**
 * Converts a child's status to the stand-in's own. The cost is left out, because the stand-in reports its own total.
 */
export function asOwnStatus(message: Message | undefined, eventMetadata?: JsonObject): StatusDetails {
  return {
    parts: message?.parts,
    messageId: message?.messageId,
    messageMetadata: withoutTerms(message?.metadata),
    eventMetadata: withoutTerms(eventMetadata),
    quoted: true,
  };
}

/** Copies the child's metadata to its stand-in by an event, without `discardedArtifacts`, which would take effect. */
export function adoptMetadata(tx: Transaction, child: Child, seen: Task | undefined): void {
  if (!child.standIn || !child.wanted || child.outcome) return;
  const { discardedArtifacts: _, ...eventMetadata } = withoutTerms(seen?.metadata) ?? {};
  if (Object.keys(eventMetadata).length > 0) setStatus(tx, "TASK_STATE_WORKING", { eventMetadata, kept: true });
}

/** Scans the child's final message as outgoing, because a stand-in passes it to the caller. */
export async function scanFinalMessage({ env, owner }: Lease, { task, message }: ChildOutcome): Promise<void> {
  for (const words of [task?.status.message, message]) {
    if (words) words.parts = await scanned(env, "outgoing", owner, words.parts);
  }
}

/** For a child that has ended or replied. A stand-in ends with it. Any other parent's code gets the outcome. */
export function concludeWithChild(
  tx: Transaction,
  child: Child,
  outcome: ChildOutcome,
  eventMetadata?: JsonObject,
): void {
  if (!child.standIn || !child.wanted || child.outcome) {
    settleChild(tx, child, outcome);
    return;
  }
  const { task, message } = outcome;
  child.contextId = (task ?? message)?.contextId || child.contextId;
  // Only the child decides whether an artifact is marked incomplete.
  for (const id of child.relayed.artifacts) if (openSince(tx, id)) closeArtifact(tx, id);
  adoptMetadata(tx, child, task);
  if (!task) respondWithMessage(tx);
  const ended = task && isTerminal(task.status.state) ? task.status : undefined;
  finish(tx, ended?.state ?? "TASK_STATE_COMPLETED", asOwnStatus(joinMessages(message, ended?.message), eventMetadata));
}

/** A child may answer in a Message, and then end its task with other words. The caller gets both. */
function joinMessages(reply: Message | undefined, last: Message | undefined): Message | undefined {
  if (!reply || !last || equalJson(reply.parts, last.parts)) return last ?? reply;
  return { ...last, parts: [...reply.parts, ...last.parts] };
}
