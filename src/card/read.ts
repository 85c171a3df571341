/** Reads an Agent Card of any version into the 1.0 shape, even if it is invalid. The linter reports the problems. */
import type {
  AgentCard,
  AgentExtension,
  AgentInterface,
  AgentSkill,
  SecurityRequirement,
  SecurityScheme,
} from "../protocol/card-types.ts";
import { compact, isObject, type JsonObject } from "../protocol/json.ts";
import { requestedVersion } from "../protocol/methods.ts";

type Fields = Record<string, unknown>;

/** A field by its camelCase or its snake_case name. `null` reads as absent. */
export function fieldOf(holder: unknown, name: string): unknown {
  if (!isObject(holder)) return undefined;
  return holder[name] ?? holder[name.replace(/[A-Z]/g, "_$&").toLowerCase()] ?? undefined;
}

function textOf(holder: unknown, name: string): string | undefined {
  const value = fieldOf(holder, name);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** YAML reads an unquoted 0.3 as a number. Ignoring the number would select the wrong version. */
function declaredVersion(holder: unknown): string | undefined {
  const value = fieldOf(holder, "protocolVersion");
  if (typeof value !== "number") return textOf(holder, "protocolVersion");
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

function flagOf(holder: unknown, name: string): boolean | undefined {
  const value = fieldOf(holder, name);
  if (typeof value === "boolean") return value;
  return typeof value === "string" && /^(true|false)$/i.test(value) ? value.toLowerCase() === "true" : undefined;
}

function listOf<Item>(holder: unknown, name: string, read: (item: Fields) => Item | undefined): Item[] | undefined {
  const value = fieldOf(holder, name);
  return Array.isArray(value) ? value.filter(isObject).flatMap((item) => read(item) ?? []) : undefined;
}

function textsOf(holder: unknown, name: string): string[] | undefined {
  const value = fieldOf(holder, name);
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : undefined;
}

/** Distinguishes a card from other JSON, such as an error that came with the status 200. */
export function looksLikeCard(json: unknown): json is JsonObject {
  const has = (name: string): boolean => fieldOf(json, name) !== undefined;
  return ["supportedInterfaces", "capabilities", "skills"].some(has) || (has("name") && has("url"));
}

/** The version whose shape the card has, as `Major.Minor`. One with the fields of both is 1.0. */
export function cardVersion(json: unknown): string {
  if (fieldOf(json, "supportedInterfaces") !== undefined) return "1.0";
  return versionOfUrl(json);
}

function versionOfUrl(json: unknown): string {
  const declared = declaredVersion(json);
  // Only 0.1 had `authentication`, and it had no version field.
  return declared === undefined && fieldOf(json, "authentication") !== undefined ? "0.1" : requestedVersion(declared);
}

export function readCard(json: JsonObject): AgentCard {
  const capabilities = fieldOf(json, "capabilities");
  const provider = fieldOf(json, "provider");
  const schemes = fieldOf(json, "securitySchemes");
  return compact({
    name: textOf(json, "name") ?? "",
    description: textOf(json, "description") ?? "",
    version: textOf(json, "version") ?? "",
    supportedInterfaces: readInterfaces(json),
    capabilities: compact({
      streaming: flagOf(capabilities, "streaming"),
      pushNotifications: flagOf(capabilities, "pushNotifications"),
      extendedAgentCard: flagOf(capabilities, "extendedAgentCard") ?? flagOf(json, "supportsAuthenticatedExtendedCard"),
      extensions: listOf(capabilities, "extensions", readExtension),
    }),
    defaultInputModes: textsOf(json, "defaultInputModes") ?? [],
    defaultOutputModes: textsOf(json, "defaultOutputModes") ?? [],
    skills: listOf(json, "skills", readSkill) ?? [],
    provider: isObject(provider)
      ? { organization: textOf(provider, "organization") ?? "", url: textOf(provider, "url") ?? "" }
      : undefined,
    documentationUrl: textOf(json, "documentationUrl"),
    iconUrl: textOf(json, "iconUrl"),
    securitySchemes: isObject(schemes)
      ? Object.fromEntries(Object.entries(schemes).map(([name, scheme]) => [name, readScheme(scheme)]))
      : undefined,
    securityRequirements: readRequirements(json),
    signatures: listOf(json, "signatures", (signature) => signature as NonNullable<AgentCard["signatures"]>[number]),
  });
}

function readInterfaces(json: JsonObject): AgentInterface[] {
  const read = (item: unknown, binding: string | undefined, version: string): AgentInterface | undefined => {
    const url = textOf(item, "url");
    if (url === undefined) return undefined;
    const known = /^\s*(jsonrpc|http\+json|grpc)\s*$/i.exec(binding ?? "")?.[1];
    return compact({
      url,
      protocolBinding: known?.toUpperCase() ?? binding ?? "",
      protocolVersion: version,
      tenant: textOf(item, "tenant"),
    });
  };
  const current = listOf(json, "supportedInterfaces", (item) => {
    const version = declaredVersion(item) ?? declaredVersion(json) ?? "1.0";
    return read(item, textOf(item, "protocolBinding") ?? textOf(item, "transport"), requestedVersion(version));
  });
  if (current?.length) return current;

  const version = versionOfUrl(json);
  const main = read(json, textOf(json, "preferredTransport") ?? "JSONRPC", version);
  const others = listOf(json, "additionalInterfaces", (item) => read(item, textOf(item, "transport"), version)) ?? [];
  const isMain = ({ url, protocolBinding }: AgentInterface): boolean =>
    url === main?.url && protocolBinding === main.protocolBinding;
  return [...(main ? [main] : []), ...others.filter((other) => !isMain(other))];
}

function readExtension(extension: Fields): AgentExtension | undefined {
  const uri = textOf(extension, "uri");
  const params = isObject(extension.params) ? (extension.params as JsonObject) : undefined;
  if (uri === undefined) return undefined;
  return compact({
    uri,
    description: textOf(extension, "description"),
    required: flagOf(extension, "required"),
    params,
  });
}

function readSkill(skill: Fields): AgentSkill {
  return compact({
    id: textOf(skill, "id") ?? "",
    name: textOf(skill, "name") ?? "",
    description: textOf(skill, "description") ?? "",
    tags: textsOf(skill, "tags") ?? [],
    examples: textsOf(skill, "examples"),
    inputModes: textsOf(skill, "inputModes"),
    outputModes: textsOf(skill, "outputModes"),
    securityRequirements: readRequirements(skill),
  });
}

/** 1.0 wraps a scheme in a field named after its kind, and 0.3 gives the kind as `type`. Empty for an unknown kind. */
function readScheme(scheme: unknown): SecurityScheme {
  const type = textOf(scheme, "type")?.toLowerCase();
  const as = (wrapper: string, ...types: string[]): unknown =>
    fieldOf(scheme, wrapper) ?? (types.includes(type ?? "") ? scheme : undefined);
  const texts = <Name extends string>(
    holder: unknown,
    ...names: Name[]
  ): Partial<Record<Name | "description", string>> =>
    compact(Object.fromEntries([...names, "description"].map((name) => [name, textOf(holder, name)]))) as never;

  const apiKey = as("apiKeySecurityScheme", "apikey");
  if (apiKey) {
    return {
      apiKeySecurityScheme: { name: "", location: textOf(apiKey, "in") ?? "", ...texts(apiKey, "name", "location") },
    };
  }
  const http = as("httpAuthSecurityScheme", "http", "httpauth");
  if (http) return { httpAuthSecurityScheme: { scheme: "", ...texts(http, "scheme", "bearerFormat") } };
  const oauth2 = as("oauth2SecurityScheme", "oauth2");
  if (oauth2) {
    const flows = fieldOf(oauth2, "flows");
    return {
      oauth2SecurityScheme: {
        flows: isObject(flows) ? (flows as JsonObject) : {},
        ...texts(oauth2, "oauth2MetadataUrl"),
      },
    };
  }
  const openId = as("openIdConnectSecurityScheme", "openidconnect");
  if (openId) return { openIdConnectSecurityScheme: { openIdConnectUrl: "", ...texts(openId, "openIdConnectUrl") } };
  const mtls = as("mtlsSecurityScheme", "mutualtls");
  return mtls ? { mtlsSecurityScheme: texts(mtls) } : {};
}

/** 1.0 has `{ schemes: { name: { list: [scope] } } }`, and 0.3 `{ name: [scope] }`. */
function readRequirements(holder: unknown): SecurityRequirement[] | undefined {
  const read = (requirement: Fields): SecurityRequirement => {
    const named = isObject(requirement.schemes) ? requirement.schemes : requirement;
    const scopes = (name: string): string[] => textsOf(named[name], "list") ?? textsOf(named, name) ?? [];
    return { schemes: Object.fromEntries(Object.keys(named).map((name) => [name, { list: scopes(name) }])) };
  };
  return listOf(holder, "securityRequirements", read) ?? listOf(holder, "security", read);
}
