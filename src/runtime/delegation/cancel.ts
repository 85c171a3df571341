/** A visit to a child that is no longer wanted. */

import type { Client } from "../../client/client.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { recognisesRetries } from "../../protocol/methods.ts";
import { isTerminal, stateName } from "../../protocol/states.ts";
import type { CancelTaskRequest, Task } from "../../protocol/types.ts";
import { closeHop } from "../state/hops.ts";
import { LONGEST_REASON } from "../state/lifecycle.ts";
import { account, begin, costIn, search, withTerms } from "./child.ts";
import type { Line } from "./line.ts";

/** A message that was on its way can still become a task for as long as a send may take. */
const IN_FLIGHT = 5 * 60_000;

/** Resolves when the child is known to have ended, and throws for as long as it is not. */
export async function cancelChild(line: Line, client: Client): Promise<void> {
  const { hop, signal } = line;
  const id = hop.childId ?? (await locate(line, client));
  if (id === undefined) return line.write((draft, own) => closeHop(draft, own, "none"));
  const metadata = withTerms(
    { reason: hop.closing?.reason.slice(0, LONGEST_REASON) ?? "" },
    { relayedFrom: hop.closing?.by },
  );
  const child = await endOf(client, { id, metadata }, signal);
  const known = typeof child === "object";
  if (known && !isTerminal(child.status.state)) throw new ErrandError("NOT_ENDED", "The child has not ended yet.");
  const how = known ? stateName(child.status.state) : child;
  const cost = known ? costIn(child) : undefined;
  await line.write((draft, own) => {
    closeHop(draft, own, how);
    account(draft, own, cost);
  });
}

/** A child that is too large to read would be so at every try, so its agent's word that it took the cancel must do. */
async function endOf(
  client: Client,
  request: CancelTaskRequest,
  signal: AbortSignal,
): Promise<Task | "lost" | "unread"> {
  let refusal: A2AError | undefined;
  try {
    return await client.cancelTask(request, { signal }).catch((error: unknown) => {
      if (!(error instanceof A2AError) || isOversize(error)) throw error;
      // Agents differ in how they say that a task has ended already.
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

async function locate(line: Line, client: Client): Promise<string | undefined> {
  const found = await search(line, client);
  if (typeof found === "object") return line.adopt(found.id);
  if (found === "unknown" && recognisesRetries(client.card)) {
    // The repeat gets the first one's task. If there was none, this one has no time to do anything in.
    for await (const { task } of begin(line, client)) return task && line.adopt(task.id);
  }
  if (line.env.ledger.now() < (line.hop.sentAt ?? 0) + IN_FLIGHT) {
    throw new ErrandError("NOT_FOUND_YET", "The message may be on its way still.");
  }
  if (found === "unknown") {
    line.env.log.warn(
      line.logFields,
      "A message may have made a child that cannot be found, as its agent lists no tasks",
    );
  }
  return undefined;
}
