/** From 1.0 to 0.3. */
import type { AgentCard, SecurityRequirement, SecurityScheme } from "../card-types.ts";
import { compact, isObject } from "../json.ts";
import { stateName } from "../states.ts";
import type * as v1 from "../types.ts";
import type * as v03 from "./types.ts";
import { WRAPPED_DATA } from "./types.ts";

function encodePart({ text, raw, url, data, filename, mediaType, metadata }: v1.Part): v03.Part {
  if (text !== undefined) return compact({ kind: "text", text, metadata });
  if (data === undefined) {
    const file = compact({ bytes: raw, uri: url, name: filename, mimeType: mediaType });
    return compact({ kind: "file", file, metadata });
  }
  if (isObject(data)) return compact({ kind: "data", data, metadata });
  return { kind: "data", data: { value: data }, metadata: { ...metadata, [WRAPPED_DATA]: true } };
}

export function encodeMessage(message: v1.Message): v03.Message {
  const role = message.role === "ROLE_USER" ? "user" : "agent";
  return { kind: "message", ...message, role, parts: message.parts.map(encodePart) };
}

function encodeArtifact(artifact: v1.Artifact): v03.Artifact {
  return { ...artifact, parts: artifact.parts.map(encodePart) };
}

function encodeStatus({ state, message, timestamp }: v1.TaskStatus): v03.TaskStatus {
  return compact({ state: stateName(state), message: message && encodeMessage(message), timestamp });
}

export function encodeTask(task: v1.Task): v03.Task {
  return compact({
    kind: "task",
    ...task,
    status: encodeStatus(task.status),
    artifacts: task.artifacts?.map(encodeArtifact),
    history: task.history?.map(encodeMessage),
  });
}

/** `final` says that the stream closes after this event. */
export function encodeEvent(event: v1.StreamResponse, final: boolean): v03.Event {
  const { task, message, statusUpdate, artifactUpdate } = event;
  if (task) return encodeTask(task);
  if (message) return encodeMessage(message);
  if (statusUpdate) return { kind: "status-update", ...statusUpdate, status: encodeStatus(statusUpdate.status), final };
  if (!artifactUpdate) throw new TypeError("The event is empty");
  return { kind: "artifact-update", ...artifactUpdate, artifact: encodeArtifact(artifactUpdate.artifact) };
}

export function encodePushConfig({ id, url, token, authentication }: v1.TaskPushNotificationConfig): object {
  const schemes = authentication && { schemes: [authentication.scheme], credentials: authentication.credentials };
  return { id, url, token, authentication: schemes };
}

export function encodeTaskPushConfig(config: v1.TaskPushNotificationConfig): object {
  return { taskId: config.taskId, pushNotificationConfig: encodePushConfig(config) };
}

function encodeScheme(scheme: SecurityScheme): object {
  if (scheme.apiKeySecurityScheme) {
    const { location, ...rest } = scheme.apiKeySecurityScheme;
    return { type: "apiKey", in: location, ...rest };
  }
  if (scheme.httpAuthSecurityScheme) return { type: "http", ...scheme.httpAuthSecurityScheme };
  if (scheme.oauth2SecurityScheme) return { type: "oauth2", ...scheme.oauth2SecurityScheme };
  if (scheme.openIdConnectSecurityScheme) return { type: "openIdConnect", ...scheme.openIdConnectSecurityScheme };
  return { type: "mutualTLS", ...scheme.mtlsSecurityScheme };
}

function encodeRequirement({ schemes }: SecurityRequirement): Record<string, string[]> {
  return Object.fromEntries(Object.entries(schemes).map(([name, { list = [] }]) => [name, list]));
}

/** Adds the 0.3 fields to a 1.0 card. Each version ignores the other's, so clients of both can read the result. */
export function withV03Fields(card: AgentCard): AgentCard {
  const url = card.supportedInterfaces.find(({ protocolVersion }) => protocolVersion === "0.3")?.url;
  const schemes = Object.entries(card.securitySchemes ?? {}).map(
    ([name, scheme]) => [name, { ...encodeScheme(scheme), ...scheme }] as const,
  );
  return compact({
    ...card,
    protocolVersion: "0.3.0",
    url,
    preferredTransport: "JSONRPC",
    supportsAuthenticatedExtendedCard: card.capabilities.extendedAgentCard,
    securitySchemes: card.securitySchemes && Object.fromEntries(schemes),
    security: card.securityRequirements?.map(encodeRequirement),
    skills: card.skills.map((skill) =>
      compact({ ...skill, security: skill.securityRequirements?.map(encodeRequirement) }),
    ),
  });
}
