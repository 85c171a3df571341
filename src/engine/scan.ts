/** Passes content through the server's `scan` hook. */

import type { ScanContext } from "../agent/scan.ts";
import { toParts } from "../protocol/content.ts";
import { invalidParams, Rejected } from "../protocol/errors.ts";
import type { Message, Part } from "../protocol/types.ts";
import type { Environment } from "./environment.ts";
import type { Owner } from "./records/task.ts";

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
