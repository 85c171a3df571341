/** A tab's request as it may be shown to others: in a snippet, or in the document. */
import { MASK } from "../../src/client/tap.ts";
import type { SpecCall } from "../../src/openapi/definition.ts";
import { type Security, securityOf } from "../../src/openapi/security.ts";
import type { JsonObject } from "../../src/protocol/json.ts";
import { isSecretHeader, overridingHeader } from "../../src/workbench/secret-rules.ts";
import { placeOf } from "./document.ts";
import type { Draft, Tab, Variable } from "./model.ts";
import { prepare, sentHeaders } from "./prepare.ts";
import { LEFT_OUT } from "./secrets.ts";
import { UNSAVED, VariableResolver } from "./variables.ts";
import { currentScrubber, variablesOf } from "./workspace.ts";

/** Masks the secrets in text that goes into the document. */
export function publicText(text: string): string {
  return currentScrubber().text(text).replaceAll(LEFT_OUT, MASK);
}

function publicVariables(): Variable[] {
  const scrub = currentScrubber();
  const values = variablesOf().map((one) => ({
    ...one,
    secret: false,
    value: scrub.isSecret(one) ? MASK : scrub.url(one.value).replaceAll(LEFT_OUT, MASK),
  }));
  return [...values, { name: UNSAVED, value: MASK, secret: false }];
}

/** Variables are filled in and secrets masked. It has no credential or header. */
export function publicCall(tab: Tab): SpecCall {
  const scrub = currentScrubber();
  const draft = { ...scrub.draft(tab.draft), auth: { kind: "none" as const }, headers: [] };
  const variables = publicVariables();
  const { call, blockers, problems } = prepare({ draft }, variables);
  const reason = blockers[0] ?? (call.body === undefined ? problems[0] : undefined);
  if (reason) throw new Error(reason);
  const agentCardUrl = new VariableResolver(variables).url(draft.cardUrl);
  const ofCard = tab.card && !tab.card.isSnapshot ? securityOf(tab.card.card) : undefined;
  // An operation that exists is shared, so one user's auth does not change what it takes. Its agent's card does.
  const ofDraft = placeOf(tab) ? undefined : securityOfDraft(tab.draft);
  const takes = ofDraft ?? (ofCard?.security.length ? ofCard : undefined);
  return { ...call, agentCardUrl, notSecret: scrub.notSecret, takes };
}

/** The headers that are not secret, by lower-case name. */
export function publicHeaders({ draft }: Tab): Record<string, string> {
  const resolver = new VariableResolver(publicVariables());
  const plain = sentHeaders(currentScrubber().draft(draft)).filter((header) => !isSecretHeader(header));
  const headers = new Headers(plain.map(({ name, value }) => [resolver.text(name).trim(), resolver.text(value)]));
  return Object.fromEntries(headers);
}

/** The kind of credential that the draft sends: its auth, or else its first secret header. */
export function securityOfDraft(draft: Draft): Security | undefined {
  const scheme = schemeOf(draft);
  if (!scheme) return undefined;
  const name = String(scheme.scheme ?? scheme.type);
  return { securitySchemes: { [name]: scheme }, security: [{ [name]: [] }] };
}

function schemeOf(draft: Draft): JsonObject | undefined {
  const { auth } = draft;
  const resolver = new VariableResolver(publicVariables());
  const headers = sentHeaders(draft);
  const header = auth.kind === "none" ? headers.find(isSecretHeader) : overridingHeader(auth, headers);
  if (header) {
    const name = resolver.text(header.name).trim();
    const word = /^authorization$/i.test(name) && /^(Bearer|Basic|Token|ApiKey) /i.exec(header.value.trim())?.[1];
    return word ? { type: "http", scheme: word.toLowerCase() } : { type: "apiKey", in: "header", name };
  }
  if (auth.kind === "apiKey") return { type: "apiKey", in: auth.in, name: resolver.text(auth.name).trim() };
  return auth.kind === "none" ? undefined : { type: "http", scheme: auth.kind === "basic" ? "basic" : "bearer" };
}
