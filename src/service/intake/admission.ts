/** What a message must meet before anything is stored. */

import type { PreparedAgent, PreparedSkill } from "../../agent/prepared-agent.ts";
import { missingScopes } from "../../agent/scopes.ts";
import { toRecordable } from "../../engine/recordable.ts";
import type { Caller } from "../../protocol/caller.ts";
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { type Json, quote } from "../../protocol/json.ts";
import type { Limits } from "../../protocol/limits.ts";
import { mediaTypeOf, overlaps } from "../../protocol/media-types.ts";
import type { Message } from "../../protocol/types.ts";

/** Of the extensions that the caller asked for, those that the agent has (§4.6.3). */
export function activeExtensions({ definition }: PreparedAgent, requested: readonly string[]): string[] {
  return (definition.extensions ?? []).map(({ uri }) => uri).filter((uri) => requested.includes(uri));
}

export function checkRequiredExtensions({ definition }: PreparedAgent, requested: readonly string[]): void {
  const missing = definition.extensions?.find(({ uri, required }) => required && !requested.includes(uri));
  if (!missing) return;
  // This comes before `authorize` is asked, so it must not quote a private card.
  if (definition.privateCard) {
    const advice = "Name each that its card marks as required in the A2A-Extensions header.";
    throw new A2AError("EXTENSION_SUPPORT_REQUIRED", `The agent requires an extension. ${advice}`);
  }
  const message = `The agent requires the extension ${missing.uri}. Name it in the A2A-Extensions header.`;
  throw new A2AError("EXTENSION_SUPPORT_REQUIRED", message, { metadata: { extension: missing.uri } });
}

export function checkInputModes({ parts }: Message, modes: readonly string[]): void {
  for (const [index, part] of parts.entries()) {
    const mediaType = mediaTypeOf(part);
    if (modes.some((mode) => overlaps(mode, mediaType))) continue;
    const message = `message.parts[${index}] is of type ${quote(mediaType)}, but the agent takes ${modes.join(", ")}.`;
    throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
  }
}

export function checkOutputModes(accepted: readonly string[], modes: readonly string[]): void {
  if (accepted.length === 0 || accepted.some((wanted) => modes.some((mode) => overlaps(mode, wanted)))) return;
  const message = `configuration.acceptedOutputModes names nothing that the agent delivers, which is ${modes.join(", ")}.`;
  throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
}

/** The skill that the message names, or else the first. One that no card would show this caller is unknown. */
export function namedSkill(agent: PreparedAgent, { metadata }: Message, caller: Caller): PreparedSkill {
  const id = metadata?.skillId ?? agent.firstSkill;
  const skill = typeof id === "string" ? agent.skills.get(id) : undefined;
  if (skill && !(skill.extended && missingScopes(caller, skill.scopes).length > 0)) return skill;
  const listed = [...agent.skills.values()].filter(({ extended }) => !extended).map(({ card }) => quote(card.id));
  // This comes before `authorize` is asked, so it must not quote a private card.
  const choices = agent.definition.privateCard ? "the skills in the agent's card" : listed.join(", ");
  throw invalidParams({ field: "message.metadata.skillId", description: `must be one of ${choices}` });
}

/** The message's data as the skill's schema returns it, or the error to refuse the message with. */
export async function checkData(
  { validator, card }: PreparedSkill,
  { parts }: Message,
  limits: Limits,
): Promise<{ data?: Json } | A2AError | undefined> {
  if (!validator) return undefined;
  const index = parts.findIndex((part) => part.data !== undefined);
  const verdict = await validator.check(parts[index]?.data, `message.parts[${index}].data`);
  const skill = `the skill ${quote(card.id)}`;
  if (!verdict.violations) return { data: toRecordable(verdict.value, `What the schema of ${skill} returned`, limits) };
  if (index >= 0) return invalidParams(...verdict.violations);
  return invalidParams({ field: "message.parts", description: `must hold a data part for ${skill}` });
}
