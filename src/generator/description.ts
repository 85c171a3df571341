/** The description of the agent on a generated server's card. */

import { z } from "zod";
import { defineAgent } from "../agent/define-agent.ts";
import type { AgentDefinition, SkillDefinition } from "../agent/definition.ts";
import { looksLikeCard, readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { CardError } from "../client/errors.ts";
import type { AgentSkill } from "../protocol/card-types.ts";
import { describeViolations, invalidOptions } from "../protocol/errors.ts";
import { flag } from "../protocol/fields.ts";
import { compact, findNonJson } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import * as option from "../protocol/options.ts";
import { nonBlank } from "../protocol/plain-text.ts";
import { packageName } from "./manifest.ts";

type Skill = Omit<SkillDefinition, "schema" | "scopes">;

export interface GenerateOptions {
  /** Default: the card's, or "Agent". */
  name?: string;
  description?: string;
  /** Default: the card's, or one skill made from the agent's name and description. */
  skills?: readonly Skill[];
  /** Tasks, retries, cancel, push and questions, in place of direct Messages. Default false. */
  durable?: boolean;
  /**
   * An Agent Card of any version, as JSON. It supplies defaults for the options above, but never an address or a
   * credential.
   */
  card?: unknown;
}

export type Description = Pick<AgentDefinition, "name" | "description" | "version" | "inputModes" | "outputModes"> & {
  id: string;
  skills?: readonly Skill[];
};

const optionsSchema = option.object({
  name: option.name.optional(),
  description: option.name.optional(),
  skills: z.unknown().optional(),
  durable: flag.optional(),
  card: z.unknown().optional(),
});

export function describeAgent(options: GenerateOptions): Description {
  option.parse(optionsSchema, options, "The server project");
  const { durable: _, ...given } = options;
  const nonJson = findNonJson(given, DEFAULT_LIMITS.jsonDepth + 1);
  if (nonJson) throw invalidOptions(`The server project is not valid: ${describeViolations([nonJson])}.`);
  // Mask everything together, so that a secret found in a field of the card is also masked in a description.
  const { card, ...own } = maskSecrets(given).masked;
  const {
    name = "Agent",
    description = "Answers messages through an HTTP handler",
    ...rest
  } = { ...(card === undefined ? {} : fromCard(card)), ...compact(own) };
  const agent = { name, description, id: packageName(name), ...rest };
  // Validate now, so that the generated server does not fail at startup.
  defineAgent({ ...agent, reply: () => undefined });
  return agent;
}

/** Real cards have missing fields, and those must not prevent generating a server. */
function fromCard(json: unknown): Partial<Description> {
  if (!looksLikeCard(json)) throw new CardError("The card is not an Agent Card: it has no skills and no address.");
  const card = readCard(json);
  const skills = card.skills.flatMap((skill) => fromSkill(skill) ?? []);
  return compact({
    name: nonBlank(card.name),
    description: nonBlank(card.description),
    version: nonBlank(card.version),
    inputModes: mediaTypes(card.defaultInputModes),
    outputModes: mediaTypes(card.defaultOutputModes),
    skills: skills.length > 0 ? skills : undefined,
  });
}

function fromSkill(skill: AgentSkill): Skill | undefined {
  const id = nonBlank(skill.id) ?? nonBlank(skill.name);
  if (id === undefined) return undefined;
  return compact({
    id,
    name: nonBlank(skill.name),
    description: nonBlank(skill.description) ?? nonBlank(skill.name) ?? id,
    tags: skill.tags.filter(nonBlank),
    examples: skill.examples?.filter(nonBlank),
    inputModes: mediaTypes(skill.inputModes),
    outputModes: mediaTypes(skill.outputModes),
  });
}

/**
 * The server enforces these types. So a list with a non-type such as "text" is dropped whole, instead of being made
 * stricter.
 */
function mediaTypes(modes: string[] | undefined): string[] | undefined {
  return modes?.length && modes.every((mode) => /^[^\s/]+\/[^\s/]/.test(mode)) ? modes : undefined;
}
