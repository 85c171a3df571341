/** Security schemes and requirements, which 1.0 and 0.3 write in different shapes. */
import { isObject, quote } from "../../protocol/json.ts";
import { endpoint } from "./addresses.ts";
import {
  anything,
  type Check,
  camelCase,
  type Fields,
  flag,
  listOf,
  mapOf,
  object,
  text,
  textThat,
  wrongType,
} from "./checks.ts";
import type { Place } from "./place.ts";

const keyLocation = textThat((location, place) => {
  if (["header", "query", "cookie"].includes(location)) return;
  place.report("scheme-shape", `A key cannot be sent in ${quote(location)}.`, 'Write "header", "query" or "cookie".');
});

/** ProtoJSON leaves out an empty map, so `scopes` may be absent although it is required. */
function flow(required: Fields, optional: Fields = {}): Check {
  return object({ required, optional: { ...optional, refreshUrl: endpoint, scopes: mapOf(text) } });
}

const flows = object({
  optional: {
    authorizationCode: flow({ authorizationUrl: endpoint, tokenUrl: endpoint }, { pkceRequired: flag }),
    clientCredentials: flow({ tokenUrl: endpoint }),
    deviceCode: flow({ deviceAuthorizationUrl: endpoint, tokenUrl: endpoint }),
    implicit: flow({ authorizationUrl: endpoint }),
    password: flow({ tokenUrl: endpoint }),
  },
  also(fields, place) {
    const count = Object.values(fields).filter(isObject).length;
    if (count === 0) place.report("scheme-shape", "It names no flow.", "Add one, such as clientCredentials.");
    if (count > 1 && place.card.version === "1.0") {
      place.report("scheme-shape", "In 1.0 a scheme has exactly one flow.", "Declare a scheme for each flow.");
    }
  },
});

interface Kind {
  /** The field that holds it in 1.0. */
  wrapper: string;
  section: string;
  /** Its `type` in 0.3. */
  type: string;
  required?: Fields;
  /** Where 0.3 differs. */
  required03?: Fields;
  optional?: Fields;
}

const KINDS: readonly Kind[] = [
  {
    wrapper: "apiKeySecurityScheme",
    section: "§4.5.2",
    type: "apiKey",
    required: { name: text, location: keyLocation },
    required03: { name: text, in: keyLocation },
  },
  {
    wrapper: "httpAuthSecurityScheme",
    section: "§4.5.3",
    type: "http",
    required: { scheme: text },
    optional: { bearerFormat: text },
  },
  {
    wrapper: "oauth2SecurityScheme",
    section: "§4.5.4",
    type: "oauth2",
    required: { flows },
    optional: { oauth2MetadataUrl: endpoint },
  },
  {
    wrapper: "openIdConnectSecurityScheme",
    section: "§4.5.5",
    type: "openIdConnect",
    required: { openIdConnectUrl: endpoint },
  },
  { wrapper: "mtlsSecurityScheme", section: "§4.5.6", type: "mutualTLS" },
];

const WRAPPERS: Fields = Object.fromEntries(
  KINDS.map(({ wrapper, section, required, optional }) => [
    wrapper,
    object({ section, required, optional: { ...optional, description: text } }),
  ]),
);

function isWrapper(key: string): boolean {
  return Object.hasOwn(WRAPPERS, camelCase(key));
}

function checkWrapped(scheme: Record<string, unknown>, place: Place): void {
  const count = Object.keys(scheme).filter((key) => isWrapper(key) && scheme[key] !== null).length;
  if (count === 1) {
    object({ optional: WRAPPERS })(scheme, place);
    return;
  }
  const message =
    count > 1
      ? "It is of more than one kind."
      : "It is not in the shape of 1.0, so clients of 1.0 find no scheme here.";
  place.report("scheme-shape", message, `Put its fields inside one of ${Object.keys(WRAPPERS).join(", ")}.`);
}

function checkTyped(scheme: Record<string, unknown>, place: Place): void {
  const kind = KINDS.find(({ type }) => type === scheme.type);
  if (kind) {
    const optional = { ...kind.optional, type: anything, description: text };
    object({ required: kind.required03 ?? kind.required, optional })(scheme, place);
    return;
  }
  const fix = `Give it a type, one of ${KINDS.map(({ type }) => type).join(", ")}, with that type's fields beside it.`;
  place.report("scheme-shape", "It is not in the shape of 0.3, so clients of 0.3 find no scheme here.", fix);
}

export const securitySchemes: Check = mapOf((scheme, place) => {
  if (!isObject(scheme)) return wrongType(scheme, place, "an object");
  const { version, dual } = place.card;
  // In a card for both versions, each version reads only its own fields of a scheme.
  const half = (wrapped: boolean): Record<string, unknown> =>
    Object.fromEntries(Object.entries(scheme).filter(([key]) => !dual || isWrapper(key) === wrapped));
  if (version === "1.0") checkWrapped(half(true), place.under("§4.5.1"));
  if (version !== "1.0" || dual) checkTyped(half(false), place.under("0.3 §5.5.3"));
});

function checkNames(named: unknown, place: Place): void {
  for (const name of isObject(named) ? Object.keys(named) : []) {
    if (place.card.schemeNames.has(name)) continue;
    const fix = "Define it in securitySchemes, or correct the name.";
    place.at(name).report("undefined-scheme", `No scheme is named ${quote(name)}.`, fix);
  }
}

const requirement = object({
  optional: { schemes: mapOf(object({ optional: { list: listOf(text) } })) },
  also: ({ schemes }, place) => checkNames(schemes, place.at("schemes")),
});

export const securityRequirements: Check = listOf((given, place) => {
  if (!isObject(given)) return wrongType(given, place, "an object");
  const named = isObject(given.schemes) ? given.schemes : given;
  if (!Object.values(named).some(Array.isArray)) return requirement(given, place);
  const message = "It lists scopes as 0.3 does, so clients of 1.0 refuse it or take it for no requirement.";
  place.report("requirement-shape", message, 'Write {"schemes": {"<name>": {"list": [<scopes>]}}}.');
  checkNames(named, named === given ? place : place.at("schemes"));
});

export const security: Check = listOf((given, place) => {
  if (isObject(given) && isObject(given.schemes)) {
    return place.report("requirement-shape", "It is in the shape of 1.0.", 'Write {"<name>": [<scopes>]}.');
  }
  mapOf(listOf(text))(given, place);
  checkNames(given, place);
});
