/** Finds problems in an Agent Card. It does no I/O, and runs in a browser. */
import { findNonJson, isObject } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import type { Finding } from "./finding.ts";
import { type Inspection, Place } from "./lint/place.ts";
import { cardShape } from "./lint/shapes.ts";
import { cardVersion, fieldOf } from "./read.ts";
import { maskSecrets } from "./secrets.ts";

interface LintOptions {
  /** The card's URL, if it has one. A loopback address is a problem only in a card from another machine. */
  fetchedFrom?: URL;
}

/** Checks a published card against the A2A version that its shape has. The most severe findings come first. */
export function lintCard(published: unknown, { fetchedFrom }: LintOptions = {}): Finding[] {
  const nonJson = findNonJson(published, DEFAULT_LIMITS.jsonDepth);
  // Only the masked copy is looked at, so no finding can quote a secret.
  const { masked, leaks } = maskSecrets(nonJson ? {} : published);
  const inspection = inspect(masked, fetchedFrom);
  const card = new Place(inspection, inspection.version === "1.0" ? "§4.4.1" : "0.3 §5.5");
  if (nonJson) {
    card.report("wrong-type", `A value ${nonJson.description}.`, "Publish plain, shallow JSON.");
    return card.findings();
  }

  for (const { path, kind } of leaks) {
    const fix = "Revoke it, and take it out of the card. Callers get their credentials out of band.";
    card.at(...path).report("leaked-secret", `It holds what looks like ${kind}.`, fix);
  }
  if (isObject(masked)) checkHasAddress(masked, card);
  cardShape(inspection)(masked, card);
  return card.findings();
}

/** The version that a card is checked against, for display: "1.0", "0.3", or "1.0 and 0.3". */
export function describeVersion(json: unknown): string {
  const { version, dual } = inspect(json);
  return dual ? "1.0 and 0.3" : version;
}

function inspect(json: unknown, fetchedFrom?: URL): Inspection {
  const claimed = cardVersion(json);
  const schemes = fieldOf(json, "securitySchemes");
  const has = (name: string): boolean => fieldOf(json, name) !== undefined;
  return {
    // A card with a `url` and an unknown version is checked as 0.3, whatever version it declares.
    version: ["1.0", "0.2", "0.1"].includes(claimed) ? claimed : "0.3",
    // A `url` alone is an obsolete field. It does not mean that the agent serves 0.3 clients.
    dual: has("supportedInterfaces") && has("url") && (has("protocolVersion") || has("preferredTransport")),
    schemeNames: new Set(isObject(schemes) ? Object.keys(schemes) : []),
    fetchedFrom,
  };
}

/** Checks that the card gives an address to clients of its version. */
function checkHasAddress(json: Record<string, unknown>, card: Place): void {
  const { version, dual } = card.card;
  const listed = fieldOf(json, "supportedInterfaces") ?? [];
  const url = fieldOf(json, "url") ?? "";
  if (version === "1.0" ? Array.isArray(listed) && listed.length === 0 : url === "") {
    const fix = 'List the agent\'s addresses in supportedInterfaces, or in a card of 0.3 give its "url".';
    card.report("no-interface", `The card gives a client of ${version} no address to call.`, fix);
  } else if (dual && Array.isArray(listed) && !listed.some((item) => fieldOf(item, "url") === url)) {
    const message = "Clients of 0.3 call this address, but supportedInterfaces does not list it.";
    card.at("url").report("unlisted-url", message, 'List it there, with the protocolVersion "0.3".');
  }
  if (version === "0.1" || version === "0.2") {
    const fix = "Move the agent to A2A 1.0, and list its addresses in supportedInterfaces.";
    card.report("old-version", `The card is of A2A ${version}, which current clients do not speak.`, fix);
  }
}
