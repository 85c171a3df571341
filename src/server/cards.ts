import { delegationParams, type PreparedAgent, type PreparedSkill } from "../agent/prepared-agent.ts";
import { FILES_PATH } from "../features/files/file-links.ts";
import type { AgentCard, AgentExtension, AgentInterface } from "../protocol/card-types.ts";
import { ANY_SKILL, DELEGATION_EXTENSION } from "../protocol/delegation.ts";
import { FILES_EXTENSION } from "../protocol/files.ts";
import { compact, type JsonObject } from "../protocol/json.ts";
import type { Limits } from "../protocol/limits.ts";
import { IDEMPOTENCY_EXTENSION, SKILL_SCHEMAS_EXTENSION, type Version } from "../protocol/methods.ts";
import { SIGNED_PUSH_EXTENSION } from "../protocol/push.ts";
import { APPROVALS_EXTENSION } from "../protocol/skill-approvals.ts";
import { STEERING_EXTENSION } from "../protocol/steering.ts";
import { hasAuth, securityRequirements, securitySchemes } from "./auth/schemes.ts";
import type { AuthSettings } from "./auth/settings.ts";

/** The server's addresses and settings for one agent, as seen from one request. */
interface CardContext {
  /** The base URL of `/rpc` and `/rest`. */
  url: string;
  grpc?: { url: string; tenant?: string };
  versions: readonly Version[];
  auth: AuthSettings;
  /** The server's own address, under which it signs notifications. */
  issuer: string;
  limits: Limits;
}

/** The extended card needs auth, unless the operator has set `allowAnonymous`. */
export function offersExtendedCard({ definition }: PreparedAgent, auth: AuthSettings): boolean {
  return definition.extendedCard !== undefined && (hasAuth(auth) || auth.allowAnonymous === true);
}

/**
 * Builds a card from the agent's definition and the server's real addresses and capabilities. If `closed` is given,
 * it builds the extended card. `closed` lists the skills that the card's reader may not use.
 */
export function deriveCard(agent: PreparedAgent, context: CardContext, closed?: readonly string[]): AgentCard {
  const { auth } = context;
  const extended = closed !== undefined;
  const { definition } = agent;
  const skills = [...agent.skills.values()].filter(
    (skill) => !skill.extended || (closed && !closed.includes(skill.card.id) && skill.card.id !== ANY_SKILL),
  );
  const extensions = [...(definition.extensions ?? []), ...ownExtensions(agent, skills, context)];
  const secured = hasAuth(auth);
  return compact({
    name: definition.name,
    description: (extended && definition.extendedCard?.description) || definition.description,
    version: agent.version,
    provider: definition.provider,
    documentationUrl: definition.documentationUrl,
    iconUrl: definition.iconUrl,
    supportedInterfaces: interfaces(context),
    capabilities: compact({
      streaming: definition.streaming !== false,
      pushNotifications: definition.pushNotifications !== false,
      extendedAgentCard: offersExtendedCard(agent, auth),
      extensions: extensions.length > 0 ? extensions : undefined,
    }),
    securitySchemes: secured
      ? securitySchemes(
          auth,
          skills.flatMap(({ scopes }) => scopes),
        )
      : undefined,
    securityRequirements: secured ? securityRequirements(auth, []) : undefined,
    defaultInputModes: [...agent.inputModes],
    defaultOutputModes: [...agent.outputModes],
    skills: skills.map(({ card, scopes }) =>
      secured && scopes.length > 0 ? { ...card, securityRequirements: securityRequirements(auth, scopes) } : card,
    ),
  });
}

/** In the order of preference (§8.3.1). */
function interfaces({ url, grpc, versions }: CardContext): AgentInterface[] {
  const all: AgentInterface[] = [
    { url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    { url: `${url}/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
  ];
  if (grpc) all.push(compact({ url: grpc.url, protocolBinding: "GRPC", protocolVersion: "1.0", tenant: grpc.tenant }));
  if (versions.includes("0.3")) all.push({ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "0.3" });
  return all;
}

function ownExtensions(
  agent: PreparedAgent,
  skills: readonly PreparedSkill[],
  { issuer, url, limits }: CardContext,
): AgentExtension[] {
  const { definition } = agent;
  const extensions: AgentExtension[] = [];
  if (definition.idempotency !== false) {
    const description =
      "A send with the same messageId, taskId, contextId and parts within 24 hours gets the first one's result.";
    extensions.push({ uri: IDEMPOTENCY_EXTENSION, description });
  }
  if (definition.pushNotifications !== false) {
    const description =
      "Each push notification carries a JWT from this issuer, whose keys are at its /.well-known/jwks.json.";
    extensions.push({ uri: SIGNED_PUSH_EXTENSION, description, params: { issuer } });
  }
  // An agent that only replies needs this extension only to tell a gateway that it runs just the named skill.
  if (definition.run || definition.turns || agent.skills.size > 1) {
    const description = "A caller can give a task a deadline, a budget and a trace, and the task reports its cost.";
    extensions.push({ uri: DELEGATION_EXTENSION, description, params: delegationParams(agent) });
  }
  extensions.push({
    uri: FILES_EXTENSION,
    description: "A POST of a file's bytes to this URL answers with a url part for a message.",
    params: { url: url + FILES_PATH, maxBytes: limits.fileBytes, requestBytes: limits.requestBytes },
  });
  const { steerable = false, overlap = "parallel" } = definition;
  if (steerable || overlap !== "parallel") {
    const description = "Whether a working task takes messages, and what a new message in its context does to it.";
    extensions.push({ uri: STEERING_EXTENSION, description, params: { corrections: steerable, overlap } });
  }
  const approving = skills.flatMap(({ card, asksApproval }) => (asksApproval ? card.id : []));
  if (approving.length > 0) {
    const description = "The skills whose tasks stop for a person's approval.";
    extensions.push({ uri: APPROVALS_EXTENSION, description, params: { skills: approving } });
  }
  const described = skills.filter(({ validator }) => validator?.jsonSchema);
  if (described.length > 0) {
    const schemas: JsonObject = Object.fromEntries(
      described.map(({ card, validator }) => [card.id, validator?.jsonSchema]),
    );
    const description = "The JSON Schema of each skill's data part, by the skill's id.";
    extensions.push({ uri: SKILL_SCHEMAS_EXTENSION, description, params: { schemas } });
  }
  return extensions;
}
