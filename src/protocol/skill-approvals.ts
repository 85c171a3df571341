import type { AgentCard } from "./card-types.ts";

/** On a card. `params.skills` has the ids of the skills whose tasks stop for a person's approval. */
export const APPROVALS_EXTENSION = "urn:errand:approvals:v1";

export function asksApproval({ capabilities }: AgentCard, skillId: string): boolean {
  const skills = capabilities.extensions?.find(({ uri }) => uri === APPROVALS_EXTENSION)?.params?.skills;
  return Array.isArray(skills) && skills.includes(skillId);
}
