/**
 * Edits a document's text. Each edit changes only its own lines, and writes no credential. An edit that would also
 * change another operation throws `EDIT_REFUSED`.
 */
import { isDeepStrictEqual } from "node:util";
import { Document, visit } from "yaml";
import { looksLikeCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { isWebUrl } from "../net/origins.ts";
import { checkCall } from "../protocol/calls/check-call.ts";
import { ErrandError } from "../protocol/errors.ts";
import { marked, unmarked } from "../protocol/exact-json.ts";
import { fieldPath, isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";
import { redacted, withoutCredentials } from "./credentials.ts";
import { declareSecurity } from "./declare-security.ts";
import {
  callFields,
  contentOf,
  type Documentation,
  definitionOf,
  freeName,
  type SpecCall,
  slug,
  streams,
} from "./definition.ts";
import { isFatal } from "./example.ts";
import { bindingOf, versionOf } from "./extension.ts";
import { type A2AOperation, isA2A, type Operation } from "./model.ts";
import { skimSpec } from "./read.ts";
import { isWithin, lookUp, refsIn } from "./refs.ts";
import { credentialSlot } from "./security.ts";
import { patch } from "./text/patch.ts";
import { objectAt, Source, valueAt } from "./text/source.ts";

export const OPENAPI_VERSION = "3.2.0";

/** An empty document: JSON if the name ends in `.json`, and otherwise YAML. */
export function newSpec(fileName: string, title = "Agents"): string {
  return formatSpec({ openapi: OPENAPI_VERSION, info: { title, version: "1.0.0" }, paths: {} }, fileName);
}

export function formatSpec(document: JsonObject, fileName: string): string {
  if (/\.json$/i.test(fileName)) return `${JSON.stringify(document, undefined, 2)}\n`;
  const yaml = new Document(document, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(yaml, {
    Scalar(_, scalar) {
      // Control characters must not reach a terminal, and YAML can escape them only in double quotes.
      if (/[^\P{Cc}\n]|\p{Cf}/u.test(String(scalar.value))) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return yaml.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** Adds an operation at an unused path, made from the summary or else from the method. */
export function addOperation(
  text: string,
  call: SpecCall,
  documentation: Documentation = {},
): { text: string; id: string } {
  const { document } = open(text);
  assertValidCall(call);
  assertValidSchemas(documentation);
  const definition = definitionOf(call, cleanDocumentation(documentation), String(document.openapi));
  const name = slug(String(definition.summary)) || slug(call.method) || "call";
  const path = freeName(`/a2a/${name}`, (one) => valueAt(document, ["paths", one]) !== undefined);
  const id = `POST ${path}`;
  return { text: withSecurity(patch(text, ["paths", path], { post: definition }), id, call), id };
}

/** Masks what looks like a secret in the texts and the schemas. */
export function cleanDocumentation(documentation: Documentation): Documentation {
  return Object.fromEntries(Object.entries(documentation).map(([name, value]) => [name, redacted(value)]));
}

function withSecurity(text: string, id: string, { takes }: SpecCall): string {
  if (!takes) return text;
  const { document, operation } = find(text, id);
  const { schemes, security } = declareSecurity(document, operation, takes) ?? {};
  if (!security) return text;
  const declared = Object.entries(schemes ?? {}).reduce(
    (rest, [name, scheme]) => patch(rest, ["components", "securitySchemes", name], scheme),
    text,
  );
  return change(declared, id, (written) => Object.assign(written, { security }));
}

/** If `agentCardUrl` is absent the old one stays, and an empty one removes it. */
export function updateCall(text: string, id: string, call: SpecCall): string {
  assertValidCall(call);
  const updated = change(text, id, (written, extension, operation, document) => {
    if (call.binding === "JSONRPC" && operation.verb !== "POST") {
      throw refusal(`A JSON-RPC operation uses post, so ${quote(id)} cannot be one. Save it as a new operation.`);
    }
    const fields = marked(callFields(call));
    // A value with the same meaning keeps its spelling, or its `$ref`.
    if (versionOf(unmarked(extension.version)) === call.version) delete fields.version;
    if (bindingOf(extension.binding) === call.binding) delete fields.binding;
    if (isDeepStrictEqual(marked(operation.example), fields.example)) delete fields.example;
    Object.assign(extension, fields);
    if (call.agentCardUrl === "") delete extension.agentCardUrl;

    // Update the response only if it is the generated one, not one that the author wrote.
    const [response, openapi] = [objectAt(written, "responses", "200"), String(document.openapi)];
    for (const schema of [undefined, extension.responseSchema ?? undefined]) {
      if (!isDeepStrictEqual(response.content, contentOf(!streams(call), openapi, schema))) continue;
      response.content = contentOf(streams(call), openapi, schema);
    }
  });
  // An author's own choice among the card's schemes stays.
  const { document, operation } = find(updated, id);
  return credentialSlot(document, operation) === "none" ? withSecurity(updated, id, call) : updated;
}

export function updateDocumentation(text: string, id: string, documentation: Documentation): string {
  assertValidSchemas(documentation);
  const { summary, description, requestSchema, responseSchema } = marked(cleanDocumentation(documentation));
  return change(text, id, (written, extension) => {
    assign(written, { summary, description });
    assign(extension, { requestSchema, responseSchema });
  });
}

/** Stores the card with its secrets masked. Whether it was verified is not stored. See `findPrivateMetadata`. */
export function storeCard(text: string, id: string, card: JsonObject): string {
  if (!looksLikeCard(card)) throw refusal("That is not an Agent Card, so it was not stored.");
  const { masked } = maskSecrets(card);
  return change(text, id, (_, extension, { agentCard }) => {
    if (!isDeepStrictEqual(agentCard, masked)) extension.agentCard = masked;
  });
}

function assign(target: JsonObject, fields: JsonObject): void {
  const isEmpty = (value: Json | undefined): boolean => value === undefined || value === "" || value === null;
  for (const [name, value] of Object.entries(fields)) {
    if (!isEmpty(value)) target[name] = value;
    else if (value !== undefined && !isEmpty(target[name])) delete target[name];
  }
}

function refusal(message: string): ErrandError {
  return new ErrandError("EDIT_REFUSED", message);
}

function assertValidCall(call: SpecCall): void {
  const problem = checkCall(withoutCredentials(call)).find(isFatal);
  if (problem) throw refusal(`The request cannot be saved as it is. ${problem.message}`);
  if (call.agentCardUrl && !isWebUrl(call.agentCardUrl.trim())) {
    throw refusal("The card's URL must start with http:// or https://.");
  }
}

function assertValidSchemas({ requestSchema, responseSchema }: Documentation): void {
  for (const [name, schema] of Object.entries({ requestSchema, responseSchema })) {
    if (schema && schema !== true && !isObject(schema)) throw refusal(`${name} must be a JSON Schema, as an object.`);
  }
}

function open(text: string): { document: JsonObject; operations: Operation[] } {
  const { document, operations, findings } = skimSpec(text);
  if (!document) throw refusal(`The document cannot be edited. Line ${findings[0]?.line}: ${findings[0]?.message}`);
  return { document, operations };
}

/** Receives marked copies (see `marked`) of the operation and of its `x-a2a`, and changes them. */
type Change = (written: JsonObject, extension: JsonObject, operation: A2AOperation, document: JsonObject) => void;

function find(text: string, id: string): { document: JsonObject; operations: Operation[]; operation: A2AOperation } {
  const { document, operations } = open(text);
  const operation = operations.filter(isA2A).find((one) => one.id === id);
  if (!operation) throw refusal(`The document has no A2A operation ${quote(id)}.`);
  return { document, operations, operation };
}

function change(text: string, id: string, apply: Change): string {
  const { document, operations, operation } = find(text, id);
  const [oldWritten, oldExtension] = [
    marked(objectAt(document, ...operation.at)),
    marked(objectAt(document, ...operation.extensionAt)),
  ];
  const [written, extension] = [structuredClone(oldWritten), structuredClone(oldExtension)];
  apply(written, extension, operation, document);
  if (!isDeepStrictEqual(extension, oldExtension)) {
    if (extension.$ref) throw refusal(`The x-a2a of ${quote(id)} is a $ref that cannot be followed.`);
    // If it was a `$ref`, the operation now gets a copy of its own.
    written["x-a2a"] = extension;
  }
  if (isDeepStrictEqual(written, oldWritten)) return text;
  const twin = operations.find((other) => other !== operation && isWithin(other.at, operation.at));
  if (twin) throw shared(operation, twin.id);
  const edited = patch(text, operation.at, unmarked(written));
  checkReferrers(document, objectAt(Source.of(edited).value), operation);
  return edited;
}

function checkReferrers(before: JsonObject, after: JsonObject, operation: A2AOperation): void {
  for (const { ref, path } of refsIn(before)) {
    const target = lookUp(before, ref, path);
    if (!target || isWithin(path, operation.at) || !isWithin(target.path, operation.at)) continue;
    if (!isDeepStrictEqual(target.value, valueAt(after, target.path))) throw shared(operation, fieldPath(path));
  }
}

function shared({ line }: A2AOperation, other: string): ErrandError {
  const why = `${other} shares it through a $ref, and would change too`;
  return refusal(`The operation on line ${line} was not changed: ${why}. Edit the file by hand.`);
}
