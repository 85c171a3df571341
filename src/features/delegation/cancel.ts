/** A sync attempt that cancels a child which is no longer wanted. */

import type { Client } from "../../client/client.ts";
import { MAX_REASON_LENGTH } from "../../engine/transitions/lifecycle.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { recognisesRetries } from "../../protocol/methods.ts";
import { isTerminal, stateName } from "../../protocol/states.ts";
import type { CancelTaskRequest, Task } from "../../protocol/types.ts";
import { forChild } from "./child-files.ts";
import { account, begin, costIn, search, withTerms } from "./first-message.ts";
import type { Lease } from "./lease.ts";
import { closeChild } from "./transitions.ts";

/** A message that is in flight may still create a task for this long. */
const MAX_IN_FLIGHT_MS = 5 * 60_000;

/** Resolves if the child is known to have ended. Otherwise it throws, and the attempt is retried. */
export async function cancelChild(lease: Lease, client: Client): Promise<void> {
  const { child, signal } = lease;
  const id = child.taskId ?? (await locate(lease, client));
  if (id === undefined) return lease.write((tx, own) => closeChild(tx, own, "none"));
  const metadata = withTerms(
    { reason: child.closing?.reason.slice(0, MAX_REASON_LENGTH) ?? "" },
    { relayedFrom: child.closing?.by },
  );
  const ended = await endOf(client, { id, metadata }, signal);
  const known = typeof ended === "object";
  if (known && !isTerminal(ended.status.state)) throw new ErrandError("NOT_ENDED", "The child has not ended yet.");
  const how = known ? stateName(ended.status.state) : ended;
  const cost = known ? costIn(ended) : undefined;
  await lease.write((tx, own) => {
    closeChild(tx, own, how);
    account(tx, own, cost);
  });
}

/** Cancels the child. If its task is too large to read, a retry cannot help, so an accepted cancel is enough. */
async function endOf(
  client: Client,
  request: CancelTaskRequest,
  signal: AbortSignal,
): Promise<Task | "lost" | "unread"> {
  let refusal: A2AError | undefined;
  try {
    return await client.cancelTask(request, { signal }).catch((error: unknown) => {
      if (!(error instanceof A2AError) || isOversize(error)) throw error;
      // Agents use different errors for a task that has already ended, so read the task.
      refusal = error;
      return client.getTask({ id: request.id, historyLength: 0 }, { signal });
    });
  } catch (error) {
    if (error instanceof A2AError && error.code === "TASK_NOT_FOUND") return "lost";
    if (isOversize(error) && (!refusal || refusal.code === "TASK_NOT_CANCELABLE")) return "unread";
    throw error;
  }
}

function isOversize(error: unknown): boolean {
  return error instanceof A2AError && error.code === "INVALID_AGENT_RESPONSE" && "maxResponseBytes" in error.metadata;
}

async function locate(lease: Lease, client: Client): Promise<string | undefined> {
  const found = await search(lease, client);
  if (typeof found === "object") return lease.adopt(found.id);
  if (found === "unknown" && recognisesRetries(client.card)) {
    // The repeated message returns the existing task. If there is none, the new task has a timeout of 0.
    const parts = await forChild(lease, client, lease.child.request?.parts ?? []);
    for await (const { task } of begin(lease, client, parts)) return task && lease.adopt(task.id);
  }
  if (lease.env.tasks.now() < (lease.child.sentAt ?? 0) + MAX_IN_FLIGHT_MS) {
    throw new ErrandError("NOT_FOUND_YET", "The message may be on its way still.");
  }
  if (found === "unknown") {
    lease.env.log.warn(
      lease.logFields,
      "A message may have made a child that cannot be found, as its agent lists no tasks",
    );
  }
  return undefined;
}
