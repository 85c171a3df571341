/** What a signature covers (§8.4.1). It is made from the card's wire JSON alone. */
import canonicalize from "canonicalize";
import { fieldPath, isObject, quote } from "../../protocol/json.ts";

const MAX_LISTED = 5;

/** A scalar, a list of scalars or a Struct is a "value": it is taken as it is. */
type Shape = "value" | { list: Shape } | { map: Shape } | { fields: Record<string, Field> };

interface Field {
  shape: Shape;
  /**
   * The default value, at which the field is left out. Absent if the field is REQUIRED or `optional` in a2a.proto, or
   * is a message.
   */
  unset?: "" | false | readonly [] | Record<string, never>;
}

const kept = (shape: Shape = "value"): Field => ({ shape });
const plain = (unset: Field["unset"], shape: Shape = "value"): Field => ({ shape, unset });
const message = (fields: Record<string, Field>): Shape => ({ fields });

const description = plain("");
const requirements = plain([], { list: message({ schemes: plain({}, { map: message({ list: plain([]) }) }) }) });
const flow = { tokenUrl: kept(), refreshUrl: plain(""), scopes: kept() };
const deprecatedFlow = { refreshUrl: plain(""), scopes: plain({}) };

const FLOWS = message({
  authorizationCode: kept(message({ ...flow, authorizationUrl: kept(), pkceRequired: plain(false) })),
  clientCredentials: kept(message(flow)),
  implicit: kept(message({ ...deprecatedFlow, authorizationUrl: plain("") })),
  password: kept(message({ ...deprecatedFlow, tokenUrl: plain("") })),
  deviceCode: kept(message({ ...flow, deviceAuthorizationUrl: kept() })),
});

const SCHEME = message({
  apiKeySecurityScheme: kept(message({ description, location: kept(), name: kept() })),
  httpAuthSecurityScheme: kept(message({ description, scheme: kept(), bearerFormat: plain("") })),
  oauth2SecurityScheme: kept(message({ description, flows: kept(FLOWS), oauth2MetadataUrl: plain("") })),
  openIdConnectSecurityScheme: kept(message({ description, openIdConnectUrl: kept() })),
  mtlsSecurityScheme: kept(message({ description })),
});

const SKILL = message({
  id: kept(),
  name: kept(),
  description: kept(),
  tags: kept(),
  examples: plain([]),
  inputModes: plain([]),
  outputModes: plain([]),
  securityRequirements: requirements,
});

const CAPABILITIES = message({
  streaming: kept(),
  pushNotifications: kept(),
  extendedAgentCard: kept(),
  extensions: plain([], { list: message({ uri: plain(""), description, required: plain(false), params: kept() }) }),
});

const CARD = message({
  name: kept(),
  description: kept(),
  supportedInterfaces: kept({
    list: message({ url: kept(), protocolBinding: kept(), protocolVersion: kept(), tenant: plain("") }),
  }),
  provider: kept(message({ url: kept(), organization: kept() })),
  version: kept(),
  documentationUrl: kept(),
  iconUrl: kept(),
  capabilities: kept(CAPABILITIES),
  securitySchemes: plain({}, { map: SCHEME }),
  securityRequirements: requirements,
  defaultInputModes: kept(),
  defaultOutputModes: kept(),
  skills: kept({ list: SKILL }),
});

/** One interpretation of the data that a card's signature covers. */
export interface Payload {
  json: unknown;
  /** The paths of the card's fields that this payload leaves out, apart from defaults. */
  uncovered: string[];
}

/** A field outside the schema of 1.0. */
export interface Unsigned {
  name: string;
  /** The object that has the field. `path` is that object's path, and `standardNames` are its fields in the schema. */
  holder: Record<string, unknown>;
  path: PropertyKey[];
  standardNames: string[];
}

function isEmpty(value: unknown): boolean {
  return value === "" || value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

/** The card exactly as it is, which is how the Go SDK signs. */
export function servedPayload({ signatures: _, ...json }: Record<string, unknown>): Payload {
  return { json, uncovered: [] };
}

export function standardPayload(card: Record<string, unknown>): Payload {
  const { json, unsigned } = splitCard(card);
  return { json, uncovered: unsigned.map(({ path, name }) => fieldPath([...path, name])) };
}

/** The standard payload's JSON, and the fields that it leaves out. */
export function splitCard(card: Record<string, unknown>): { json: unknown; unsigned: Unsigned[] } {
  const unsigned: Unsigned[] = [];
  // A value of the wrong type is taken as it is, so that it is covered too.
  const project = (value: unknown, shape: Shape, path: PropertyKey[]): unknown => {
    if (shape === "value") return value;
    if ("list" in shape)
      return Array.isArray(value) ? value.map((item, at) => project(item, shape.list, [...path, at])) : value;
    if (!isObject(value)) return value;
    const entries = Object.entries(value).flatMap(([name, child]) => {
      if ("map" in shape) return [[name, project(child, shape.map, [...path, name])]];
      const field = Object.hasOwn(shape.fields, name) ? shape.fields[name] : undefined;
      if (!field) unsigned.push({ name, holder: value, path, standardNames: Object.keys(shape.fields) });
      return !field || isUnset(child, field) ? [] : [[name, project(child, field.shape, [...path, name])]];
    });
    return Object.fromEntries(entries);
  };
  return { json: project(servedPayload(card).json, CARD, []), unsigned };
}

/** An empty value of the wrong type is not a default: `{}` for a boolean would read as true. */
function isUnset(value: unknown, { unset }: Field): boolean {
  if (value == null || value === unset) return true;
  if (typeof value !== "object" || typeof unset !== "object") return false;
  return isEmpty(value) && Array.isArray(value) === Array.isArray(unset);
}

/**
 * The payload that the official JavaScript and Python SDKs sign. They drop every empty value, although an empty
 * requirement is how a card asks for authentication.
 */
export function partialPayload(standard: Payload): Payload {
  const prune = (value: unknown, path: PropertyKey[], dropped: string[]): unknown => {
    const inner: string[] = [];
    let pruned = value;
    if (Array.isArray(value)) {
      pruned = value.map((item, at) => prune(item, [...path, at], inner)).filter((item) => item !== undefined);
    } else if (isObject(value)) {
      const entries = Object.entries(value).map(([name, child]) => [name, prune(child, [...path, name], inner)]);
      pruned = Object.fromEntries(entries.filter(([, child]) => child !== undefined));
    }
    const isDropped = path.length > 0 && isEmpty(pruned);
    for (const one of isDropped ? [fieldPath(path)] : inner) dropped.push(one);
    return isDropped ? undefined : pruned;
  };
  const uncovered = [...standard.uncovered];
  return { json: prune(standard.json, [], uncovered), uncovered };
}

/** Canonical JSON (RFC 8785). Throws for text with a lone surrogate, which has no canonical form. */
export function canonical({ json }: Payload): string {
  return canonicalize(json) ?? "";
}

/** Formats paths for an error message. */
export function listPaths(paths: readonly string[]): string {
  const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : "";
  return paths.slice(0, MAX_LISTED).map(quote).join(", ") + more;
}
