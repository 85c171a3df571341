/** Finds fields that a signature does not cover, but that a client could read instead of a signed field. */
import type { AgentCard, AgentInterface } from "../../protocol/card-types.ts";
import { fieldPath, isObject, type JsonObject, sortKeys } from "../../protocol/json.ts";
import { requestedVersion } from "../../protocol/methods.ts";
import { readCard } from "../read.ts";
import { listPaths, splitCard, standardPayload, type Unsigned } from "./payload.ts";

type Fields = Record<string, unknown>;

/** Whether a field of an older version agrees with the signed card. `holder` is the object that has the field. */
type Agrees = (value: unknown, holder: Fields, signed: AgentCard) => boolean;

const SCHEME_WRAPPERS: Record<string, string> = {
  apiKey: "apiKeySecurityScheme",
  http: "httpAuthSecurityScheme",
  oauth2: "oauth2SecurityScheme",
  openIdConnect: "openIdConnectSecurityScheme",
  mutualTLS: "mtlsSecurityScheme",
};

const read = (fields: Fields): AgentCard => readCard(fields as JsonObject);

const sameAddresses: Agrees = (_, { supportedInterfaces: __, ...legacy }, { supportedInterfaces: signed }) => {
  const isSigned = ({ url, protocolBinding, protocolVersion }: Partial<AgentInterface>): boolean =>
    signed.some(
      (one) =>
        one.url === (url ?? one.url) &&
        one.protocolBinding === (protocolBinding ?? one.protocolBinding) &&
        one.protocolVersion === (protocolVersion ?? one.protocolVersion),
    );
  const { preferredTransport, protocolVersion } = legacy;
  return (
    read(legacy).supportedInterfaces.every(isSigned) &&
    (preferredTransport === undefined || isSigned({ protocolBinding: String(preferredTransport) })) &&
    (protocolVersion === undefined || isSigned({ protocolVersion: requestedVersion(String(protocolVersion)) }))
  );
};

const sameRequirements: Agrees = (security, { securityRequirements }) =>
  isSame(read({ security }).securityRequirements ?? [], read({ securityRequirements }).securityRequirements ?? []);

/** 0.3 has a scheme's fields beside its `type`, where 1.0 wraps them. */
const sameAsWrapped =
  (name: string): Agrees =>
  (value, scheme) => {
    const wrapped = scheme[SCHEME_WRAPPERS[String(scheme.type)] ?? ""];
    return isObject(wrapped) && (name === "type" || isPartOf(value, wrapped[name === "in" ? "location" : name]));
  };

const SCHEME_FIELDS = [
  "type",
  "description",
  "in",
  "name",
  "scheme",
  "bearerFormat",
  "flows",
  "oauth2MetadataUrl",
  "openIdConnectUrl",
];

/** The fields of 0.3 and earlier, by the path of their object. A card for both versions has most of them. */
const LEGACY: Record<string, Record<string, Agrees>> = {
  "": {
    url: sameAddresses,
    preferredTransport: sameAddresses,
    protocolVersion: sameAddresses,
    additionalInterfaces: sameAddresses,
    supportsAuthenticatedExtendedCard: (value, _, { capabilities }) =>
      value === (capabilities.extendedAgentCard ?? false),
    security: sameRequirements,
    authentication: () => false,
  },
  "skills.*": { security: sameRequirements },
  "supportedInterfaces.*": { transport: (value, { protocolBinding }) => value === protocolBinding },
  "securitySchemes.*": Object.fromEntries(SCHEME_FIELDS.map((name) => [name, sameAsWrapped(name)])),
  "securitySchemes.*.apiKeySecurityScheme": { in: (value, { location }) => value === location },
};

/**
 * The paths of the conflicting fields. If there is one, a signature over the standard payload is not enough to trust
 * the card.
 */
export function conflictsIn(card: Fields): string[] {
  const { json, unsigned } = splitCard(card);
  const signed = read(json as Fields);
  const misleading = unsigned.filter((field) => misleads(field, signed));
  if (misleading.length > 0) return misleading.map(({ path, name }) => fieldPath([...path, name]));
  // Compare what `readCard` reads from both, which catches any other spelling that it accepts.
  const [taken, covered] = [standardPayload({ ...read(card) }), standardPayload({ ...signed })];
  const [takenJson, coveredJson] = [taken.json as Fields, covered.json as Fields];
  const differing = Object.keys({ ...takenJson, ...coveredJson }).filter(
    (name) => !isSame(takenJson[name], coveredJson[name]),
  );
  return [...taken.uncovered, ...differing];
}

export function describeConflicts(paths: readonly string[]): string {
  return (
    `A signature does not cover ${listPaths(paths)}, which a reader could take in place of a signed field. ` +
    "A signed card has each field once, under its camelCase name of A2A 1.0, and a field of 0.3 only to say the same."
  );
}

function misleads({ path, name, holder, standardNames }: Unsigned, signed: AgentCard): boolean {
  const legacy = LEGACY[path.map((step, at) => (at === 1 ? "*" : String(step))).join(".")] ?? {};
  const agrees = Object.hasOwn(legacy, name) ? legacy[name] : undefined;
  if (agrees) return holder[name] != null && !agrees(holder[name], holder, signed);
  return [...standardNames, ...Object.keys(legacy)].some((known) => normalizeName(known) === normalizeName(name));
}

/** ProtoJSON parsers also take a name in snake_case, and Go's parser takes it in any case. */
function normalizeName(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[_-]/g, "");
}

/** Compares as a subset, because 0.3 lacks some fields of 1.0, such as the device flow. */
function isPartOf(part: unknown, whole: unknown): boolean {
  if (!isObject(part)) return part === whole || (whole === undefined && !part);
  if (whole === undefined) return Object.keys(part).length === 0;
  return isObject(whole) && Object.entries(part).every(([name, value]) => isPartOf(value, whole[name]));
}

/** Deep equality that ignores the order of keys. */
function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a, sortKeys) === JSON.stringify(b, sortKeys);
}
