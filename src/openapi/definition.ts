/** An A2A operation as it is written into a document. */
import { maskSecrets } from "../card/secrets.ts";
import { type Call, operationOf } from "../protocol/calls/call.ts";
import { compact, type Json, type JsonObject } from "../protocol/json.ts";
import { isStreaming } from "../protocol/methods.ts";
import { cleanExample, cleanUrl, type PublicCall } from "./credentials.ts";
import type { Security } from "./security.ts";
import { textAt } from "./text/source.ts";

export interface SpecCall extends PublicCall {
  agentCardUrl?: string;
  /** The kinds of credential that the agent takes, if that is known. */
  takes?: Security;
}

/** A field that is left out stays as it is. An empty text or a `null` removes it. */
export interface Documentation {
  summary?: string;
  description?: string;
  requestSchema?: Json;
  responseSchema?: Json;
}

export function streams(call: Call): boolean {
  return isStreaming(operationOf(call));
}

/** The fields of `x-a2a` that come from a call, without credentials. */
export function callFields(call: SpecCall): JsonObject {
  const example = cleanExample(call.body, call.notSecret).value;
  return compact({
    version: call.version,
    binding: call.binding,
    endpoint: cleanUrl(call.endpoint.trim(), call.notSecret),
    method: call.binding === "JSONRPC" ? (example as JsonObject).method : call.method,
    agentCardUrl: call.agentCardUrl ? cleanUrl(call.agentCardUrl.trim(), call.notSecret) : undefined,
    example,
  });
}

/** `openapi` is the document's version. Before 3.2 there is no `itemSchema`, and so no way to describe an event. */
export function contentOf(isStream: boolean, openapi: string, responseSchema?: Json): JsonObject {
  // Use the schema only if it is a `$ref`, because a copy would soon differ from the original.
  const schema = textAt(responseSchema, "$ref") === undefined ? { type: "object" } : responseSchema;
  if (!isStream) return { "application/json": { schema } };
  return { "text/event-stream": openapi.startsWith("3.2") ? { itemSchema: schema } : { schema: { type: "string" } } };
}

export function definitionOf(
  call: SpecCall,
  { summary, description, requestSchema, responseSchema, card }: Documentation & { card?: JsonObject },
  openapi: string,
): JsonObject {
  const { example, ...settings } = callFields(call);
  const schemas = { requestSchema: requestSchema ?? undefined, responseSchema: responseSchema ?? undefined };
  const content = contentOf(streams(call), openapi, schemas.responseSchema);
  return compact({
    summary: summary || settings.method,
    description: description || undefined,
    "x-protocol": "a2a",
    "x-a2a": compact({ ...settings, ...schemas, example, agentCard: card && maskSecrets(card).masked }),
    responses: { 200: { description: "What the agent answers", content } },
  });
}

/** Makes a slug for a path or an id: `Late parcel` and `LateParcel` both give `late-parcel`. */
export function slug(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2");
  return (words.toLowerCase().match(/[a-z\d]+/g) ?? []).slice(0, 8).join("-").slice(0, 60);
}

export function freeName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let count = 2; isTaken(name); count++) name = `${wanted}-${count}`;
  return name;
}
