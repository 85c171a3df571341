import type { AgentCard } from "./card-types.ts";
import { extensionOf } from "./extensions.ts";

/** On a card. `params.skills` has the ids of the skills whose tasks stop for a person's approval. */
export const APPROVALS_EXTENSION = "urn:errand:approvals:v1";

export function asksApproval(card: AgentCard, skillId: string): boolean {
  const skills = extensionOf(card, APPROVALS_EXTENSION)?.params?.skills;
  return Array.isArray(skills) && skills.includes(skillId);
}
