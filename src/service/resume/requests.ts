/** Which task a message asks to resume. */

import { resumesChildren } from "../../agent/prepared-agent.ts";
import { MAX_REFERENCES } from "../../agent/scopes.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { isOwnedBy } from "../../engine/records/task.ts";
import type { TaskReader } from "../../engine/repository/task-reader.ts";
import { NOT_RESUMABLE, readTerms } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/types.ts";
import { type Call, ownerOf } from "../call.ts";
import { hasBegun, isResumable, latestOf } from "./successors.ts";

/** The latest successor of the named task. With `goesOn`, a new task resumes it. Otherwise it is the response. */
export interface Requested {
  latest: TaskRecord;
  goesOn: boolean;
}

export async function findRequested(tasks: TaskReader, call: Call, message: Message): Promise<Requested | undefined> {
  const childId = readTerms(message.metadata, "message.metadata")?.resumes;
  if (childId !== undefined) return findChild(tasks, call, message, childId);
  if (!call.agent.definition.resume) return undefined;
  for (const id of message.referenceTaskIds?.slice(0, MAX_REFERENCES) ?? []) {
    const failed = await tasks.find(id);
    if (!failed || !isOwnedBy(failed, ownerOf(call)) || !isResumable(failed)) continue;
    const latest = await latestOf(tasks, failed, message.messageId);
    return { latest, goesOn: isResumable(latest) && (latest === failed || latest.messageId !== message.messageId) };
  }
  return undefined;
}

/** A parent may also resume a child that rejected its task, or that the parent itself canceled when it failed. */
async function findChild(
  tasks: TaskReader,
  call: Call,
  { messageId }: Message,
  id: string,
): Promise<Requested | undefined> {
  const child = await tasks.find(id);
  if (!child?.chain?.parent || !isOwnedBy(child, ownerOf(call))) throw notResumable("it is not known here");
  if (!resumesChildren(call.agent)) throw notResumable("this agent resumes none");
  const latest = await latestOf(tasks, child, messageId).catch((error: unknown) => {
    throw error instanceof A2AError && error.code === "TASK_NOT_FOUND" ? notResumable("it has been deleted") : error;
  });
  const { state, message } = latest.status;
  if (latest.finishedAt === undefined || state === "TASK_STATE_COMPLETED" || latest.messageId === messageId) {
    return { latest, goesOn: false };
  }
  if (state === "TASK_STATE_CANCELED" && message?.metadata?.canceledBy !== call.caller.subject && !call.forOperator) {
    throw notResumable("someone other than its parent canceled it");
  }
  return hasBegun(latest) ? { latest, goesOn: true } : undefined;
}

function notResumable(why: string): A2AError {
  const message = `The task cannot be resumed, as ${why}. To start anew, send the message without "resumes".`;
  return new A2AError("INVALID_PARAMS", message, { metadata: { code: NOT_RESUMABLE } });
}
