/** Corrections: messages to a task that is working (docs/protocol.md). */

import type { AgentCard } from "./card-types.ts";
import type { TaskStatus } from "./types.ts";

/** On a card. `params.corrections` says whether a working task takes messages, and `params.overlap` is the agent's. */
export const STEERING_EXTENSION = "urn:errand:steering:v1";

export function takesCorrections({ capabilities }: AgentCard): boolean {
  return capabilities.extensions?.find(({ uri }) => uri === STEERING_EXTENSION)?.params?.corrections === true;
}

/** The ids of the corrections that a task had not read when it ended. */
export function unreadMessageIds({ message }: TaskStatus): string[] {
  const ids = message?.metadata?.unreadMessageIds;
  return Array.isArray(ids) ? ids.filter((id) => typeof id === "string") : [];
}
