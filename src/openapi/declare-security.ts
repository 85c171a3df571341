/** Works out what a document must gain, so that an operation names the credential that its agent takes. */
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../protocol/json.ts";
import { redacted } from "./credentials.ts";
import { freeName } from "./definition.ts";
import type { A2AOperation } from "./model.ts";
import { credentialSlot, type Security, slotOf } from "./security.ts";
import { objectAt } from "./text/source.ts";

/** The new schemes, and the operation's `security`. `undefined` if the document says the same already. */
export function declareSecurity(
  document: JsonObject,
  operation: A2AOperation,
  { securitySchemes, security }: Security,
): { schemes: JsonObject; security: JsonObject[] } | undefined {
  const wanted = slotOf(security, (name) => securitySchemes[name]);
  if (isDeepStrictEqual(wanted, credentialSlot(document, operation))) return undefined;
  const known = objectAt(document, "components", "securitySchemes");
  const schemes: JsonObject = {};
  const nameInDocument = (name: string): string => {
    const [all, scheme] = [{ ...known, ...schemes }, redacted(securitySchemes[name])];
    const same = Object.keys(all).find((key) => isDeepStrictEqual(all[key], scheme));
    if (same) return same;
    const free = freeName(name, (one) => one in all);
    schemes[free] = scheme;
    return free;
  };
  const renamed = security.map((requirement) =>
    Object.fromEntries(Object.entries(requirement).map(([name, scopes]) => [nameInDocument(name), scopes])),
  );
  return { schemes, security: renamed };
}
