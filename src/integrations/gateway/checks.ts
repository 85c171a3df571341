/** Finds the mistakes that the schema cannot: unknown names, and rules that could never take effect. */

import type { Caller, ServeOptions } from "../../index.ts";
import { DEFAULT_TENANT } from "../../protocol/caller.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { splitGrant } from "./permissions.ts";
import { type AgentRules, type GatewayFile, THE_CALLER, upstreamFields } from "./schema.ts";
import type { Problem } from "./source.ts";

export function* problemsIn(file: GatewayFile): Generator<Problem> {
  const ids = Object.keys(file.agents);
  const unknown = (id: string): string =>
    `names ${quote(id)}, which is not under agents (there are: ${ids.join(", ")})`;
  for (const [id, agent] of Object.entries(file.agents)) {
    const path = ["agents", id];
    const twin = ids.find((other) => other.toLowerCase() === id.toLowerCase());
    if (twin !== id) yield { path, message: `differs from ${twin} only in case. Rename one` };
    yield* problemsOfKind(agent, path);
    for (const [index, member] of agent.group?.entries() ?? []) {
      const at = [...path, "group", index];
      if (!ids.includes(member)) yield { path: at, message: unknown(member) };
      else if (file.agents[member]?.group) yield { path: at, message: "names a group. List that one's members" };
      else if (agent.group?.indexOf(member) !== index) yield { path: at, message: `names ${quote(member)} again` };
    }
  }
  for (const section of ["callers", "tenants"] as const) {
    const entries = Object.entries<{ agents?: string[] }>(file[section] ?? {});
    // An empty section is an error, so that a list that is empty by accident does not open the gateway to everyone.
    if (file[section] && entries.length === 0)
      yield { path: [section], message: "is empty. Name one, or leave it out" };
    for (const [name, { agents = [] }] of entries) {
      for (const [index, [id, skill]] of agents.map(splitGrant).entries()) {
        const path = [section, name, "agents", index];
        if (!ids.includes(id)) yield { path, message: unknown(id) };
        else if (skill === "" || skill === "*") yield { path, message: `names no skill. For all, write only ${id}` };
      }
    }
  }
  yield* problemsOfCallers(file);
}

function* problemsOfKind(agent: AgentRules, path: string[]): Generator<Problem> {
  if (agent.group) {
    for (const key of Object.keys(upstreamFields).filter((one) => one in agent))
      yield { path, key, message: `is a group, which has no ${key}. That belongs to its members` };
  } else if (agent.url === undefined) {
    yield { path, message: "needs a url, or a group of other agents" };
  } else if (agent.allowPartialSignature && agent.signedBy === undefined) {
    yield { path, key: "allowPartialSignature", message: "needs signedBy, with the keys to verify with" };
  }
}

function* problemsOfCallers({ callers = {}, tenants }: GatewayFile): Generator<Problem> {
  const holders = new Map<string, string>();
  for (const [name, { token = [], apiKey = [], tenant, scopes }] of Object.entries(callers)) {
    const path = ["callers", name];
    const secrets = [...token, ...apiKey];
    if (tenants && !Object.hasOwn(tenants, tenant)) {
      const known = Object.keys(tenants).join(", ");
      yield {
        path,
        key: "tenant",
        message: `is of the tenant ${quote(tenant)}, which is not under tenants (there are: ${known})`,
      };
    }
    if (scopes && secrets.length === 0)
      yield {
        path,
        key: "scopes",
        message: "has no token or apiKey here, so its scopes come from its own credentials",
      };
    const other = secrets.map((secret) => holders.get(secret)).find(Boolean);
    if (other !== undefined) yield { path, message: `has the same secret as ${other}. Give each its own` };
    for (const secret of secrets) holders.set(secret, name);
  }
}

/** Checks the file against the server's auth settings. `auth` already includes the file's callers. */
export function* problemsWithAuth(file: GatewayFile, auth: ServeOptions): Generator<Problem> {
  const hasAuth = Boolean(auth.tokens || auth.apiKeys || auth.oauth || auth.authenticate || auth.tls?.clientCa);
  const section = file.callers ? "callers" : file.tenants && "tenants";
  if (section && !hasAuth)
    yield {
      path: [section],
      message: "cannot be told apart, as there is no auth. Give the callers a token, or set up OAuth",
    };
  // A provider may give any subject any scope.
  if (auth.oauth || auth.authenticate) return;
  const holders = [auth.tokens, auth.apiKeys, auth.tls?.clients].flatMap(holdersIn);
  for (const [name, { tenant }] of Object.entries(file.callers ?? {})) {
    const known = holders.some((holder) => holder.subject === name && holder.tenant === tenant);
    if (!known && hasAuth && !auth.tls?.clientCa)
      yield {
        path: ["callers", name],
        message: "has no credentials, here or in the server's settings. Give it a token",
      };
  }
  for (const [id, agent] of Object.entries(file.agents)) {
    const skills = Object.entries(agent.skills ?? {}).map(([skill, rules]) => [["skills", skill], rules] as const);
    for (const [under, { approval }] of [[[], agent] as const, ...skills]) {
      if (!approval || approval.by === THE_CALLER || holders.some(({ scopes }) => scopes.includes(approval.by)))
        continue;
      const message = `is the scope ${quote(approval.by)}, which no caller has. Add it to the scopes of one`;
      yield { path: ["agents", id, ...under, "approval", "by"], message };
    }
  }
}

function holdersIn(table: object = {}): Caller[] {
  return Object.entries(table).map(([subject, given]) => {
    const { tenant = DEFAULT_TENANT, scopes = [] }: Partial<Caller> = isObject(given) ? given : {};
    return { subject, tenant, scopes };
  });
}
