/** The column values by which an operator finds a task. This is part of the stored format. */

import { hash } from "node:crypto";
import type { TaskRecord } from "../engine/records/task.ts";

const MAX_CAUSE_LENGTH = 300;
/** A word with a digit in it, such as an id or an amount. An HTTP status is kept, because it tells causes apart. */
const VARIABLE = /(?<!\b(?:HTTP|status|code):? )(?<![\w-])[\w-]*\d[\w-]*/gi;

/** A 53-bit hash that ignores letter case. It is not SHA-256, because every new task pays for it. */
export function messageHash(messageId: string): number {
  const text = messageId.toLowerCase();
  let low = 0x811c9dc5;
  let high = 0x41c6ce57;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at) ^ (low >>> 15), 0x5f356495);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** Why the task failed: what its agent threw, or else its status message. */
export function causeOf({ status, cause }: TaskRecord): string | undefined {
  if (status.state !== "TASK_STATE_FAILED") return undefined;
  return cause ?? status.message?.parts.find(({ text }) => text)?.text ?? "No reason was given.";
}

/** The same for an agent's failures whose causes differ only in ids and numbers. */
export function causeKey(task: TaskRecord): string | undefined {
  const cause = causeOf(task)?.slice(0, MAX_CAUSE_LENGTH).replace(VARIABLE, "#");
  return cause === undefined ? undefined : hash("sha256", `${task.agent} ${cause}`).slice(0, 16);
}

/** Its parent, if that is in this store. Any other parent is only what the caller claims. */
export function localParentId({ chain }: TaskRecord): string | undefined {
  return chain?.delegationId === undefined ? undefined : chain.parent?.taskId;
}
