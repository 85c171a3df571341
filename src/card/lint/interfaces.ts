import { quote } from "../../protocol/json.ts";
import { type Binding, requestedVersion } from "../../protocol/methods.ts";
import { fieldOf } from "../read.ts";
import { endpointOf } from "./addresses.ts";
import { type Check, distinctListOf, listOf, object, text, textThat } from "./checks.ts";
import type { Place } from "./place.ts";

/** The binding that an author means by each common spelling, in lower case and without punctuation. */
const BINDING_SPELLINGS = new Map<string, Binding>([
  ["jsonrpc", "JSONRPC"],
  ["grpc", "GRPC"],
  ["httpjson", "HTTP+JSON"],
  ["rest", "HTTP+JSON"],
  ["http", "HTTP+JSON"],
]);

function intendedBinding(name: string): Binding | undefined {
  return BINDING_SPELLINGS.get(name.toLowerCase().replace(/[^a-z]/g, ""));
}

export const binding: Check = textThat((name, place) => {
  const meant = intendedBinding(name);
  if (meant && meant !== name) {
    place.report("binding-name", `Clients know no binding named ${quote(name)}.`, `Write "${meant}".`);
  } else if (!meant && !URL.canParse(name)) {
    const fix = "Write JSONRPC, HTTP+JSON or GRPC, or name a binding of your own by a URI.";
    place.report("custom-binding", `${quote(name)} is neither a standard binding nor a URI.`, fix);
  }
});

/** Before 1.0 a version was written with its patch number. */
export const versionWithPatch: Check = textThat((given, place) => {
  const version = requestedVersion(given);
  if (!/^\d+\.\d+$/.test(version)) {
    place.report("invalid-version", `${quote(given)} is not a version of A2A.`, 'Write Major.Minor, such as "1.0".');
  } else if (!["0.1", "0.2", "0.3", "1.0"].includes(version)) {
    const fix = "Make sure that it is the protocol's version, and not the agent's own.";
    place.report("unknown-version", `A2A ${quote(version)} is not a version that Errand knows.`, fix);
  }
});

const version: Check = textThat((given, place) => {
  versionWithPatch(given, place);
  if (/^\d+\.\d+\.\d+$/.test(given)) {
    const message = `${quote(given)} has a patch number, which plays no part in choosing an interface.`;
    place.report("patch-version", message, `Write ${quote(requestedVersion(given))}.`);
  }
});

/** Checks `url` by the rules of the binding that is named beside it. */
export function checkUrl(holder: Record<string, unknown>, bindingField: string, place: Place): void {
  const name = fieldOf(holder, bindingField);
  const named = typeof name === "string" ? (intendedBinding(name) ?? name) : "JSONRPC";
  if (typeof holder.url === "string") endpointOf(named)(holder.url, place.at("url"));
}

export const supportedInterfaces: Check = distinctListOf(
  object({
    section: "§4.4.6",
    required: { url: text, protocolBinding: binding, protocolVersion: version },
    optional: { tenant: text },
    otherVersionFields: { transport: "Rename it to protocolBinding." },
    also: (fields, place) => checkUrl(fields, "protocolBinding", place),
  }),
  (item) =>
    fieldOf(item, "url") &&
    JSON.stringify(["url", "protocolBinding", "protocolVersion", "tenant"].map((name) => fieldOf(item, name))),
  (_, place) => place.report("duplicate-interface", "An earlier interface is the same.", "Remove it."),
);

export const additionalInterfaces: Check = listOf(
  object({
    section: "0.3 §5.5.5",
    required: { url: text, transport: binding },
    otherVersionFields: { protocolBinding: "Rename it to transport." },
    also: (fields, place) => checkUrl(fields, "transport", place),
  }),
);
