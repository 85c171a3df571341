/** The user's look at content on its way in and out. */

import type { Caller } from "../protocol/caller.ts";
import { type OptionalContent, toParts } from "../protocol/content.ts";
import { invalidParams, Rejected } from "../protocol/errors.ts";
import type { Message, Part } from "../protocol/types.ts";
import type { Owner } from "../store/records.ts";
import type { Environment } from "./environment.ts";

export interface ScanContext {
  /** Messages and downloads come in. Replies, progress, questions and artifacts go out. */
  direction: "incoming" | "outgoing";
  /** The agent's id. */
  agent: string;
  caller: Caller;
  taskId?: string;
}

/** Returns nothing to let the parts through, or what to put in their place. Throws `Rejected` to refuse them. */
export type Scan = (parts: Part[], context: ScanContext) => OptionalContent | Promise<OptionalContent>;

export async function scanned(
  { scan, limits }: Environment,
  direction: ScanContext["direction"],
  { agent, caller, taskId }: Owner & { taskId?: string },
  parts: Part[],
): Promise<Part[]> {
  if (!scan) return parts;
  const content = await scan(structuredClone(parts), { direction, agent, caller: structuredClone(caller), taskId });
  return content == null ? parts : toParts(content, "What scan returned", limits.jsonDepth);
}

export async function scannedMessage(env: Environment, owner: Owner, message: Message): Promise<Message> {
  if (!env.scan) return message;
  try {
    return { ...message, parts: await scanned(env, "incoming", { ...owner, taskId: message.taskId }, message.parts) };
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    throw invalidParams({ field: "message.parts", description: `were refused: ${error.message}` });
  }
}
