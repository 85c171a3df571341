/** The facts about an operation that both the HTML docs and the Markdown show. Credentials are removed. */
import { readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { httpRequestOf, operationNamed } from "../protocol/calls/call.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import type { JsonObject } from "../protocol/json.ts";
import { isStreaming } from "../protocol/methods.ts";
import { cleanUrl, redacted, withoutCredentials } from "./credentials.ts";
import type { A2AOperation, Operation } from "./model.ts";
import { credentialSlot } from "./security.ts";
import { TOKEN_VARIABLE } from "./snippets/plan.ts";
import type { Path } from "./text/source.ts";

export const BINDING_NAMES = { JSONRPC: "JSON-RPC", "HTTP+JSON": "REST", GRPC: "gRPC" };

export function titleOf(operation: Operation): string {
  return redacted(operation.summary || operation.operationId || labelOf(operation));
}

/** The path of an A2A operation only names it in the document, and no server has it. So its method is shown. */
export function labelOf(operation: Operation): string {
  return operation.kind === "a2a" ? operation.settings.method : operation.id;
}

export function protocolOf(operation: Operation): string {
  if (operation.kind === "a2a") return "A2A";
  return operation.kind === "other" ? operation.protocol : operation.protocol.toUpperCase();
}

export function isStream({ settings }: A2AOperation): boolean {
  return isStreaming(operationNamed(settings.version, settings.method));
}

export function settingsOf(document: JsonObject, operation: A2AOperation): [label: string, value: string][] {
  const { settings, call } = operation;
  const request = call?.binding === "HTTP+JSON" ? httpRequestOf(withoutCredentials(call)) : undefined;
  const slot = credentialSlot(document, operation);
  const credential =
    slot === "none" ? "none" : `${slot.name}${slot.in === "query" ? "=" : ": "}${slot.prefix}$${TOKEN_VARIABLE}`;
  const rows: [string, string][] = [
    ["Version", settings.version],
    ["Binding", settings.binding],
    ["Method", settings.method],
    // The base URL of HTTP+JSON cannot be called by itself, so the whole request is shown instead.
    ["Endpoint", request ? "" : cleanUrl(settings.endpoint)],
    ["Request", request ? `${request.method} ${request.url}` : ""],
    ["Credential", credential],
    ["Agent Card", cleanUrl(settings.agentCardUrl ?? "")],
  ];
  return rows.filter(([, value]) => value !== "");
}

export function cardOf({ agentCard }: A2AOperation): AgentCard | undefined {
  return agentCard && readCard(maskSecrets(agentCard).masked);
}

/** The places in the document that hold the operation's contracts. */
export function contractPaths(operation: Operation): Path[] {
  if (operation.kind === "a2a")
    return ["requestSchema", "responseSchema"].map((name) => [...operation.extensionAt, name]);
  const own = ["parameters", "requestBody", "responses"].map((name) => [...operation.at, name]);
  return [[...operation.at.slice(0, -1), "parameters"], ...own];
}
