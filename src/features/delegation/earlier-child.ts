/** The first sync attempt after a resume. It takes over the failed task's child, whose work must not be done again. */

import type { Client } from "../../client/client.ts";
import { isTransient } from "../../client/retry.ts";
import type { Child } from "../../engine/records/child.ts";
import type { EarlierChild } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { canResume, NOT_RESUMABLE } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { nameOf } from "./first-message.ts";
import type { Lease } from "./lease.ts";
import { CANNOT_RESUME } from "./outcomes.ts";

/**
 * Resolves to the earlier child's id if that child has completed. Otherwise it prepares the row for the first message,
 * which resumes the earlier child if `resumes` is still set. Throws `CANNOT_RESUME` if an operator must decide.
 */
export async function takeOver(
  lease: Lease,
  client: Client,
  earlier: NonNullable<Child["resumes"]>,
): Promise<string | undefined> {
  const resumable = canResume(client.card);
  const old = await childOf(lease, earlier, resumable);
  const childId = old?.taskId ?? earlier.childId;
  const contextId = old?.contextId ?? earlier.contextId;
  await lease.write((_, child) =>
    Object.assign(child, { agentName: nameOf(client), resumes: { ...earlier, childId } }),
  );
  if (childId !== undefined && resumable) {
    await lease.write((_, child) => Object.assign(child, { contextId }));
    return undefined;
  }
  if (childId !== undefined && (await hasCompleted(lease, client, childId))) return lease.adopt(childId, contextId);
  // An Errand agent lists its tasks, so its "none" is certain.
  const neverBegan = old?.closed === "none" && (resumable || old.sentAt === undefined);
  if (!neverBegan && !earlier.mayResend) throw CANNOT_RESUME;
  await lease.write((_, child) => Object.assign(child, { resumes: undefined }));
  return undefined;
}

export function refusesToResume(error: unknown): boolean {
  return error instanceof A2AError && error.metadata.code === NOT_RESUMABLE;
}

/** The failed task's child, if still stored. With `closed`, waits for its cancel, or that could hit the resume. */
async function childOf(
  { env: { tasks }, signal }: Lease,
  { parentId, delegationId }: EarlierChild,
  closed: boolean,
): Promise<Child | undefined> {
  const isClosed = ({ children }: TaskRecord): boolean =>
    (children.get(delegationId) ?? { closed: "deleted" }).closed !== undefined;
  try {
    return (await (closed ? tasks.waitUntil(parentId, isClosed, () => signal) : tasks.read(parentId))).children.get(
      delegationId,
    );
  } catch (error) {
    if (error instanceof A2AError && error.code === "TASK_NOT_FOUND") return undefined;
    throw error;
  }
}

async function hasCompleted({ signal }: Lease, client: Client, id: string): Promise<boolean> {
  try {
    return (await client.getTask({ id, historyLength: 0 }, { signal })).status.state === "TASK_STATE_COMPLETED";
  } catch (error) {
    if (error instanceof A2AError && !isTransient(error)) return false;
    throw error;
  }
}
