/** Corrections: messages to a task that is working (docs/reference/protocol.md). */

import type { AgentCard } from "./card-types.ts";
import { extensionOf } from "./extensions.ts";
import type { Task, TaskStatus } from "./types.ts";

/** On a card. `params.corrections` says whether a working task takes messages, and `params.overlap` is the agent's. */
export const STEERING_EXTENSION = "urn:errand:steering:v1";

export function takesCorrections(card: AgentCard): boolean {
  return extensionOf(card, STEERING_EXTENSION)?.params?.corrections === true;
}

/** The ids of the corrections that a task had not read when it ended. */
export function unreadMessageIds({ message }: TaskStatus): string[] {
  const ids = message?.metadata?.unreadMessageIds;
  return Array.isArray(ids) ? ids.filter((id) => typeof id === "string") : [];
}

/** Leaves out the note about unread corrections, which ends the final status message and is not part of the answer. */
export function withoutUnreadNote(task: Task): Task {
  const { message, ...status } = task.status;
  if (!message || unreadMessageIds(task.status).length === 0) return task;
  const parts = message.parts.slice(0, -1);
  return { ...task, status: parts.length > 0 ? { ...status, message: { ...message, parts } } : status };
}
