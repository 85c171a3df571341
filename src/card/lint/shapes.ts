/** The fields of a card in each version. */
import { quote } from "../../protocol/json.ts";
import { fieldOf } from "../read.ts";
import { icon, link } from "./addresses.ts";
import { anything, type Check, distinctListOf, flag, listOf, mapOf, object, text, textThat } from "./checks.ts";
import { additionalInterfaces, binding, checkUrl, supportedInterfaces, versionWithPatch } from "./interfaces.ts";
import type { Inspection } from "./place.ts";
import { security, securityRequirements, securitySchemes } from "./security.ts";

const MEDIA_TYPE = /^\s*(\*|[\w!#$&^.+-]+)\/(\*|[\w!#$&^.+-]+)\s*(;|$)/;
const MEDIA_TYPE_SUGGESTIONS = new Map([
  ["text", "text/plain"],
  ["json", "application/json"],
  ["data", "application/json"],
  ["file", "application/octet-stream"],
]);

/** Findings about these fields cite 0.3, even in a card for both versions. */
const REQUIRED_IN_03 = [
  ["protocolVersion", "0.3 §5.5", "0.3.0"],
  ["preferredTransport", "0.3 §5.6.1", "JSONRPC"],
] as const;

const modes = listOf((mode, place) => {
  if (typeof mode !== "string") return text(mode, place);
  if (MEDIA_TYPE.test(mode)) return;
  const meant = MEDIA_TYPE_SUGGESTIONS.get(mode.toLowerCase());
  const fix = meant ? `Write "${meant}".` : 'Write a type and a subtype, such as "image/png".';
  place.report("media-type", `${quote(mode)} is not a media type, so it matches no part's.`, fix);
});

const extensionUri = textThat((uri, place) => {
  if (URL.canParse(uri) && !/[\s,]/.test(uri)) return;
  const fix = "Write an absolute URI with no comma or space, as it travels in a header's list.";
  place.report("extension-uri", `${quote(uri)} is not a URI that a client can ask for.`, fix);
});

function extensions(section: string): Check {
  const extension = object({
    section,
    required: { uri: extensionUri },
    optional: { description: text, required: flag, params: mapOf(anything) },
    also({ required }, place) {
      if (required !== true) return;
      const message = "The extension is required, so the agent refuses every client that does not know it.";
      place.report("required-extension", message, "Require it only if the agent cannot work without it.");
    },
  });
  return distinctListOf(
    extension,
    (item) => fieldOf(item, "uri"),
    (uri, place) => place.under(section).report("duplicate-extension", `${quote(uri)} is listed twice.`, "Remove one."),
  );
}

export function cardShape({ version, dual }: Inspection): Check {
  const current = version === "1.0";
  /** Cards older than 0.3 need only the fields that all of those versions required. */
  const older = !current && version !== "0.3";
  const v03 = !current || dual;
  const section = (ofCurrent: string, of03: string): string => (current ? `§${ofCurrent}` : `0.3 §${of03}`);
  const requirements = { ...(current && { securityRequirements }), ...(v03 && { security }) };
  const otherRequirements = {
    security: 'Write securityRequirements: [{"schemes": {"<name>": {"list": [<scopes>]}}}].',
    securityRequirements: 'Write security: [{"<name>": [<scopes>]}].',
  };

  const skillSection = section("4.4.5", "5.5.4");
  const described = { description: text, tags: listOf(text) };
  const skill = object({
    section: skillSection,
    required: { id: text, name: text, ...(!older && described) },
    optional: { ...described, examples: listOf(text), inputModes: modes, outputModes: modes, ...requirements },
    otherVersionFields: otherRequirements,
  });
  const skills = distinctListOf(
    skill,
    (item) => fieldOf(item, "id"),
    (id, place) =>
      place
        .under(skillSection)
        .at("id")
        .report("duplicate-skill", `An earlier skill has the id ${quote(id)}.`, "Give each skill its own."),
  );

  const capabilities = object({
    section: section("4.4.3", "5.5.2"),
    optional: {
      streaming: flag,
      pushNotifications: flag,
      extensions: extensions(section("4.4.4", "5.5.2.1")),
      ...(current && { extendedAgentCard: flag }),
      ...(v03 && { stateTransitionHistory: flag }),
    },
    otherVersionFields: {
      stateTransitionHistory: "Remove it.",
      extendedAgentCard: "Write supportsAuthenticatedExtendedCard, at the top of the card.",
    },
  });

  const basics = { description: text, defaultInputModes: modes, defaultOutputModes: modes };
  const declared = { protocolVersion: versionWithPatch, preferredTransport: binding };
  const toInterfaces = "Say it in supportedInterfaces.";
  return object({
    required: {
      name: text,
      version: text,
      capabilities,
      skills,
      ...(!older && basics),
    },
    optional: {
      ...basics,
      ...requirements,
      securitySchemes,
      provider: object({ section: section("4.4.2", "5.5.1"), required: { organization: text, url: link } }),
      documentationUrl: link,
      iconUrl: icon,
      signatures: listOf(
        object({
          section: section("4.4.7", "5.5.6"),
          required: { protected: text, signature: text },
          optional: { header: mapOf(anything) },
        }),
      ),
      ...(current && { supportedInterfaces }),
      ...(v03 && { ...declared, url: text, additionalInterfaces, supportsAuthenticatedExtendedCard: flag }),
      ...(older && { authentication: anything }),
    },
    otherVersionFields: {
      ...otherRequirements,
      url: toInterfaces,
      protocolVersion: toInterfaces,
      preferredTransport: toInterfaces,
      additionalInterfaces: toInterfaces,
      supportsAuthenticatedExtendedCard: "Write capabilities.extendedAgentCard.",
      authentication: "Declare securitySchemes.",
    },
    also(fields, place) {
      if (v03) checkUrl(fields, "preferredTransport", place);
      for (const [name, section, example] of v03 && !older ? REQUIRED_IN_03 : []) {
        if (fieldOf(fields, name) !== undefined) continue;
        place
          .under(section)
          .at(name)
          .report("missing-field", "A card of 0.3 requires it.", `Add it, such as "${example}".`);
      }
    },
  });
}
