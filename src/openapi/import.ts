/** Builds an OpenAPI document from an Agent Card. */
import { readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { addressOf, isSupported } from "../client/discovery/selection.ts";
import { CardError } from "../client/errors.ts";
import { type Dialect, nameIn } from "../protocol/calls/call.ts";
import { templateOf } from "../protocol/calls/templates.ts";
import type { AgentCard, AgentInterface, AgentSkill } from "../protocol/card-types.ts";
import { compact, isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";
import { type Binding, type Method, SKILL_SCHEMAS_EXTENSION, type Version } from "../protocol/methods.ts";
import { cleanUrl } from "./credentials.ts";
import { definitionOf, freeName, slug } from "./definition.ts";
import { OPENAPI_VERSION } from "./edit.ts";
import { parseObject } from "./example.ts";
import { BINDING_NAMES } from "./facts.ts";
import { securityOf } from "./security.ts";
import { objectAt, valueAt } from "./text/source.ts";
import { WireSchemas } from "./wire-schemas.ts";

interface ImportOptions {
  /** Where the card was found. */
  cardUrl?: string;
  /** Whether a bare gRPC `host:port` has TLS. */
  secure?: boolean;
  /** Only the interfaces of this binding, or of this version. */
  binding?: Binding;
  version?: Version;
}

interface Planned {
  operation: Method;
  name: string;
  summary: string;
  description: string;
  skill?: AgentSkill;
}

/** The first interface gets an operation for each skill, and the others one for the first skill. */
export function documentFromCard(json: JsonObject, options: ImportOptions = {}): JsonObject {
  const card = readCard(maskSecrets(json).masked);
  const schemas = new WireSchemas();
  const paths: JsonObject = {};
  // Take addresses from the unmasked card, so that a key in one is removed instead of masked.
  for (const [at, chosen] of interfacesOf(readCard(json), options).entries()) {
    const dialect = { version: chosen.protocolVersion as Version, binding: chosen.protocolBinding as Binding };
    const address = addressOf({ ...chosen, url: cleanUrl(chosen.url) }, options.secure ?? false);
    const endpoint = dialect.binding === "GRPC" ? address.origin : address.href;
    const tag = `${BINDING_NAMES[dialect.binding]}${dialect.version === "0.3" ? " 0.3" : ""}`;
    for (const { operation, name, skill, ...words } of plan(card, at === 0 ? card.skills : card.skills.slice(0, 1))) {
      const body = exampleOf(card, dialect, operation, chosen.tenant, skill);
      const method = nameIn(dialect.version, operation) ?? operation;
      const call = { ...dialect, endpoint, method, body, agentCardUrl: options.cardUrl };
      const contracts = schemas.contractsOf(dialect, operation);
      const requestSchema = withSkillSchema(contracts.requestSchema, dialect, card, skill, schemas);
      const snapshot = Object.keys(paths).length === 0 ? json : undefined;
      const definition = definitionOf(call, { ...words, ...contracts, requestSchema, card: snapshot }, OPENAPI_VERSION);
      const path = freeName(`/${slug(card.name) || "agent"}/${slug(tag.toLowerCase())}/${name}`, (one) => one in paths);
      paths[path] = { post: { tags: [tag], ...definition } };
    }
  }
  const { security, securitySchemes } = securityOf(card);
  const info = {
    title: card.name || "Agent",
    description: card.description || undefined,
    version: card.version || "1",
  };
  return {
    openapi: OPENAPI_VERSION,
    info: compact(info),
    security,
    paths,
    components: { ...(Object.keys(securitySchemes).length > 0 && { securitySchemes }), schemas: schemas.named },
  };
}

function interfacesOf({ name, supportedInterfaces }: AgentCard, { binding, version }: ImportOptions): AgentInterface[] {
  const fitting = supportedInterfaces
    .filter(isSupported)
    .filter((one) => one.protocolBinding === (binding ?? one.protocolBinding))
    .filter((one) => one.protocolVersion === (version ?? one.protocolVersion));
  if (fitting.length > 0) return fitting;
  const offered = supportedInterfaces.slice(0, 10).map((one) => quote(`${one.protocolBinding} ${one.protocolVersion}`));
  const wanted = binding || version ? "the one asked for" : "JSONRPC in 1.0 or 0.3, HTTP+JSON or GRPC";
  throw new CardError(`The card of ${quote(name)} offers ${offered.join(", ") || "no interface"}, and not ${wanted}.`);
}

function plan({ capabilities, description }: AgentCard, skills: AgentSkill[]): Planned[] {
  const sends = (skills.length > 0 ? skills : [undefined]).map((skill): Planned => {
    const words = { summary: skill?.name || "Send a message", description: skill?.description || description };
    return { operation: "SendMessage", name: slug(skill?.id ?? "") || "send", skill, ...words };
  });
  const stream: Planned = {
    operation: "SendStreamingMessage",
    name: "stream",
    summary: "Send a message, and stream the answer",
    description: "The events are one Message, or a Task and then its updates.",
    skill: skills[0],
  };
  const get: Planned = {
    operation: "GetTask",
    name: "get-task",
    summary: "Get a task",
    description: "Put the id of a task in place of `TASK_ID`.",
  };
  return [...sends, ...(capabilities.streaming ? [stream] : []), get];
}

function exampleOf(card: AgentCard, dialect: Dialect, operation: Method, tenant?: string, skill?: AgentSkill): Json {
  const text = skill?.examples?.[0];
  const body = templateOf(dialect, operation, { text, tenant }) as JsonObject;
  const message = objectAt(dialect.binding === "JSONRPC" ? body.params : body, "message");
  // Use fixed ids, so that the same card gives the same document and two imports can be compared.
  if ("id" in body && dialect.binding === "JSONRPC") body.id = "request-1";
  message.messageId = "message-1";
  if (skill?.id && card.skills.length > 1) message.metadata = { skillId: skill.id };
  const data = skillSchemaOf(card, skill) && parseObject(text);
  if (data) message.parts = [{ ...(dialect.version === "0.3" && { kind: "data" }), data }];
  return body;
}

function skillSchemaOf({ capabilities }: AgentCard, skill: AgentSkill | undefined): Json | undefined {
  const extension = capabilities.extensions?.find(({ uri }) => uri === SKILL_SCHEMAS_EXTENSION);
  return skill && valueAt(extension?.params, ["schemas", skill.id]);
}

/** Adds the schema of a skill's data part to the request schema, if the card has one. */
function withSkillSchema(
  request: Json,
  { binding }: Dialect,
  card: AgentCard,
  skill: AgentSkill | undefined,
  schemas: WireSchemas,
): Json {
  const schema = skillSchemaOf(card, skill);
  if (!skill || !isObject(schema)) return request;
  const name = `Skill${card.skills.indexOf(skill) + 1}-${slug(skill.id)}`;
  // Rewrite the schema's local `$ref`s for its location in the document.
  const moved = JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"#/components/schemas/${name}`);
  const parts = { items: { properties: { data: schemas.name(name, JSON.parse(moved)) } } };
  const narrowed = { properties: { message: { properties: { parts } } } };
  return { allOf: [request, binding === "JSONRPC" ? { properties: { params: narrowed } } : narrowed] };
}
