/** Turns a draft into a request, or into the reasons why it cannot be sent. */
import { type Call, nameIn } from "../../src/protocol/calls/call.ts";
import { checkCall, checkTarget } from "../../src/protocol/calls/check-call.ts";
import { parseExact } from "../../src/protocol/exact-json.ts";
import type { Auth, Caller, SendRequest } from "../../src/workbench/api.ts";
import { usePlainMarks } from "./marks.ts";
import type { Draft, Tab, Variable } from "./model.ts";
import { UNSAVED, VariableResolver } from "./variables.ts";

export interface Prepared {
  call: Call;
  request: SendRequest;
  /** Errors that prevent sending, even raw. */
  blockers: string[];
  /** What is wrong with the body. */
  problems: string[];
}

export function methodOf({ version, operation }: Draft): string {
  return nameIn(version, operation) ?? operation;
}

/** The call's body is `undefined` if the text is not JSON. */
export function callOf(draft: Draft, body: string, endpoint = draft.endpoint): Call & { syntax?: string } {
  const call = { version: draft.version, binding: draft.binding, endpoint, method: methodOf(draft) };
  try {
    return { ...call, body: parseExact(body) };
  } catch (error) {
    return { ...call, body: undefined, syntax: (error as Error).message };
  }
}

export function sentHeaders({ headers }: Draft): Draft["headers"] {
  return headers.filter(({ on, name }) => on && name.trim() !== "");
}

function callerOf(
  { draft, card }: Pick<Tab, "draft" | "card">,
  variables: Variable[],
  resolver: VariableResolver,
): Caller {
  const auth = Object.fromEntries(
    Object.entries(draft.auth).map(([field, value]) => [field, resolver.text(value)]),
  ) as Auth;
  return {
    auth,
    headers: sentHeaders(draft).map(({ name, value, secret }) => ({
      name: resolver.text(name),
      value: resolver.text(value),
      secret,
    })),
    notSecret: usePlainMarks.get("values"),
    secrets: variables.filter(({ secret }) => secret).map(({ value }) => value),
    card: auth.kind === "oauth" && card ? { url: card.url, json: card.json } : undefined,
  };
}

/** `masked` hides secrets, for showing what will be sent. */
export function prepare(tab: Pick<Tab, "draft" | "card">, variables: Variable[], masked = false): Prepared {
  const resolver = new VariableResolver(variables, masked);
  const body = resolver.json(tab.draft.body);
  const { syntax, ...call } = callOf(tab.draft, body, resolver.url(tab.draft.endpoint));
  const request = { ...call, body, raw: false, caller: callerOf(tab, variables, resolver) };

  const undefinedNames = [...resolver.missing].map((name) =>
    name === UNSAVED
      ? `A secret stood where {{${UNSAVED}}} is, and secrets are not saved. Type it in again.`
      : `The variable ${name} has no value. Give it one in the environment.`,
  );
  const blockers = undefinedNames.length > 0 ? undefinedNames : [checkTarget(call) ?? []].flat();
  if (blockers.length > 0) return { call, request, blockers, problems: [] };
  const problems = syntax ? [`The body is not JSON: ${syntax}`] : checkCall(call).map(({ message }) => message);
  return { call, request, blockers, problems };
}
