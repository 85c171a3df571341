import type { AgentCard, AgentSkill, SecurityRequirement, SecurityScheme } from "../../protocol/card-types.ts";
import { asksApproval } from "../../protocol/skill-approvals.ts";
import { takesCorrections } from "../../protocol/steering.ts";

const LABEL_WIDTH = 14;

/** A label, and its values one below the other. Nothing for no values. */
export function rows(label: string, ...values: (string | undefined)[]): string[] {
  return values.filter(Boolean).map((value, index) => (index === 0 ? label : "").padEnd(LABEL_WIDTH) + value);
}

/** `source` is the rows that say where the card is from. */
export function cardLines(card: AgentCard, source: string[]): string[] {
  const { provider, capabilities, signatures = [] } = card;
  const abilities = [
    capabilities.streaming && "streaming",
    capabilities.pushNotifications && "push notifications",
    capabilities.extendedAgentCard && "extended card",
    takesCorrections(card) && "corrections",
  ].filter(Boolean);
  const interfaces = card.supportedInterfaces.map(({ protocolBinding, protocolVersion, url, tenant }) =>
    [`${protocolBinding} ${protocolVersion}`.padEnd(13), url, tenant ? `(tenant ${tenant})` : ""].join("  "),
  );
  const schemes = Object.entries(card.securitySchemes ?? {}).map(([name, one]) => `${name}: ${describeScheme(one)}`);
  const extensions = (capabilities.extensions ?? []).map(({ uri, required }) => uri + (required ? " (required)" : ""));
  return [
    `${card.name || "(no name)"} ${card.version}`,
    ...indented(card.description, "  "),
    "",
    ...source,
    ...rows("Provider", provider && `${provider.organization}  ${provider.url}`),
    ...rows("Docs", card.documentationUrl),
    ...rows("Interfaces", ...(interfaces.length > 0 ? interfaces : ["none"])),
    ...rows("Capabilities", abilities.join(", ") || "none"),
    ...rows("Extensions", ...extensions),
    ...rows("Requires", describeRequirements(card.securityRequirements) || "no credentials"),
    ...rows("Schemes", ...schemes),
    ...rows("Takes", card.defaultInputModes.join(", ")),
    ...rows("Gives", card.defaultOutputModes.join(", ")),
    ...rows("Signatures", signatures.length > 0 ? `${signatures.length} (errand card verify checks them)` : undefined),
    ...card.skills.flatMap((skill) => skillLines(skill, card)),
  ];
}

function indented(text: string, indent: string): string[] {
  return text.trim() === "" ? [] : text.split(/\r?\n/).map((line) => indent + line);
}

function skillLines(skill: AgentSkill, card: AgentCard): string[] {
  return [
    "",
    `Skill ${skill.id || "(no id)"}: ${skill.name}`,
    ...indented(skill.description, "  "),
    ...rows("  Tags", skill.tags.join(", ")),
    ...rows("  Examples", ...(skill.examples ?? []).slice(0, 20)),
    ...rows("  Takes", skill.inputModes?.join(", ")),
    ...rows("  Gives", skill.outputModes?.join(", ")),
    ...rows("  Requires", describeRequirements(skill.securityRequirements)),
    ...rows("  Approval", asksApproval(card, skill.id) ? "its tasks stop for one" : undefined),
  ];
}

function describeRequirements(requirements: SecurityRequirement[] = []): string {
  const describe = ({ schemes }: SecurityRequirement): string =>
    Object.entries(schemes)
      .map(([name, { list = [] }]) => (list.length > 0 ? `${name} (${list.join(", ")})` : name))
      .join(" and ") || "no credentials";
  return requirements.map(describe).join(", or ");
}

function describeScheme(scheme: SecurityScheme): string {
  const { apiKeySecurityScheme: key, httpAuthSecurityScheme: http, oauth2SecurityScheme: oauth } = scheme;
  if (key) return `an API key in the ${key.location} ${key.name}`;
  if (http) return `HTTP ${http.scheme}${http.bearerFormat ? ` (${http.bearerFormat})` : ""}`;
  if (oauth) return `OAuth 2.0 (${Object.keys(oauth.flows).join(", ")})`;
  if (scheme.openIdConnectSecurityScheme)
    return `OpenID Connect at ${scheme.openIdConnectSecurityScheme.openIdConnectUrl}`;
  return scheme.mtlsSecurityScheme ? "a client certificate" : "of no known kind";
}
