/**
 * Builds the gateway's card for an upstream from the upstream's card. Real cards have errors, so invalid values are
 * left out.
 */

import type { AgentDefinition, SkillDefinition } from "../../index.ts";
import { sameOrigin } from "../../net/origins.ts";
import type { AgentCard, AgentExtension, AgentSkill } from "../../protocol/card-types.ts";
import { ANY_SKILL, DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { FILES_EXTENSION } from "../../protocol/files.ts";
import { IDEMPOTENCY_EXTENSION } from "../../protocol/methods.ts";
import { nonBlank } from "../../protocol/plain-text.ts";
import { SIGNED_PUSH_EXTENSION } from "../../protocol/push.ts";
import { APPROVALS_EXTENSION } from "../../protocol/skill-approvals.ts";
import { STEERING_EXTENSION } from "../../protocol/steering.ts";

/** These extensions describe a server, and the gateway's card has its own. */
const SERVER_EXTENSIONS = [
  DELEGATION_EXTENSION,
  FILES_EXTENSION,
  IDEMPOTENCY_EXTENSION,
  SIGNED_PUSH_EXTENSION,
  STEERING_EXTENSION,
  APPROVALS_EXTENSION,
];

export function describe(id: string, url: string, card: AgentCard | undefined): AgentDefinition {
  if (!card) return { id, name: id, description: "The gateway has not been able to read this agent's card yet." };
  const name = nonBlank(card.name) ?? id;
  // Drop links to the upstream's own origin, which is internal and of no use to a caller.
  const link = (given = ""): string | undefined =>
    URL.canParse(given) && !sameOrigin(new URL(given), new URL(url)) ? given : undefined;
  const [organization, site] = [nonBlank(card.provider?.organization), link(card.provider?.url)];
  return {
    id,
    name,
    description: nonBlank(card.description) ?? name,
    version: nonBlank(card.version),
    provider: organization && site ? { organization, url: site } : undefined,
    documentationUrl: link(card.documentationUrl),
    iconUrl: link(card.iconUrl),
    inputModes: modes(card.defaultInputModes),
    outputModes: modes(card.defaultOutputModes),
    extensions: card.capabilities.extensions?.filter(isPassedOn),
    skills: [...new Map(card.skills.map((skill) => [skill.id, skill])).values()].flatMap(skillOf),
  };
}

function skillOf({ id, name, description, tags, examples, inputModes, outputModes }: AgentSkill): SkillDefinition | [] {
  if (!nonBlank(id) || id === ANY_SKILL) return [];
  return {
    id,
    name: nonBlank(name) ?? id,
    description: nonBlank(description) ?? nonBlank(name) ?? id,
    tags: tags.some(nonBlank) ? tags.filter(nonBlank) : [id],
    examples: examples?.filter(nonBlank),
    inputModes: modes(inputModes),
    outputModes: modes(outputModes),
  };
}

function isPassedOn({ uri, description = uri }: AgentExtension): boolean {
  return (
    !SERVER_EXTENSIONS.includes(uri) &&
    URL.canParse(uri) &&
    /^[!-+\--~]+$/.test(uri) &&
    nonBlank(description) !== undefined
  );
}

/** Many cards say "text", as the protocol's first samples did. */
function modes(given: readonly string[] = []): string[] | undefined {
  const types = given
    .map((mode) => (mode === "text" ? "text/plain" : mode))
    .filter((mode) => /^[^\s/]+\/[^\s/]/.test(mode));
  return types.length > 0 ? [...new Set(types)] : undefined;
}
