import type { JsonObject } from "../../protocol/json.ts";
import { compact } from "../../protocol/json.ts";
import type { Message, Part, TaskState } from "../../protocol/types.ts";
import type { Transaction } from "../transaction.ts";

export interface StatusDetails {
  /** The status message. */
  parts?: Part[];
  messageId?: string;
  messageMetadata?: JsonObject;
  /** The message's other fields. */
  messageLinks?: Pick<Message, "extensions" | "referenceTaskIds">;
  eventMetadata?: JsonObject;
  /** The message is added to the task's history, and the event's metadata to the task's metadata. */
  kept?: true;
  /** The text comes from an executor or another agent, so it is logged only with `captureContent`. */
  quoted?: boolean;
  /** The name and message of an error that the caller is not shown. It becomes the record's `cause`. */
  thrown?: string;
  /** The caller's message that caused the change. */
  answer?: Message;
}

/** A status exactly as the agent gave it, to be kept in the history. */
export function keptStatus(message: Partial<Message> = {}, eventMetadata?: JsonObject): StatusDetails {
  const { parts, messageId, metadata: messageMetadata, extensions, referenceTaskIds } = message;
  const messageLinks = { extensions, referenceTaskIds };
  return { parts, messageId, messageMetadata, messageLinks, eventMetadata, kept: true, quoted: true };
}

export function setStatus(tx: Transaction, state: TaskState, details: StatusDetails = {}): void {
  const { task, now } = tx;
  const { id: taskId, contextId, seq } = task;
  const { parts, messageId = `${taskId}-${seq + 1}`, messageMetadata, eventMetadata: metadata } = details;
  // Lists are sorted by this time, so it must never go backwards, even if the clock does.
  const { timestamp: last } = task.status;
  const timestamp = now > Date.parse(last) ? timestampOf(now) : last;
  if (state !== tx.state) leaveState(tx, state, details.quoted);
  const message: Message | undefined =
    parts &&
    compact({
      messageId,
      contextId,
      taskId,
      role: "ROLE_AGENT",
      parts,
      metadata: messageMetadata,
      ...details.messageLinks,
    });
  const status = message ? { state, message, timestamp } : { state, timestamp };
  task.status = status;
  const statusUpdate = metadata ? { taskId, contextId, status, metadata } : { taskId, contextId, status };
  tx.emit({ statusUpdate }, details.answer, details.kept);
}

function leaveState(tx: Transaction, to: TaskState, quoted: boolean | undefined): void {
  const { task, now, state: from } = tx;
  const since = task.stateSince ?? task.createdAt;
  tx.observations.push({ kind: "moved", from, since, to, quoted });
  tx.audit({ kind: "moved", to });
  if (now > since)
    task.stateMs = Object.assign({}, task.stateMs, { [from]: (task.stateMs?.[from] ?? 0) + now - since });
  task.stateSince = now;
}

let latest = { at: 0, timestamp: new Date(0).toISOString() };

/** Caches the last result, because formatting a date is slow and many statuses share one millisecond. */
export function timestampOf(at: number): string {
  if (at !== latest.at) latest = { at, timestamp: new Date(at).toISOString() };
  return latest.timestamp;
}
