/** Which agents and skills each caller may use. */

import type { AccessRequest, AgentCard, Authorize } from "../../index.ts";
import { type Caller, isSameCaller } from "../../protocol/caller.ts";
import { ANY_SKILL } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { GatewayFile, TenantRules } from "./schema.ts";
import { unboundRefusal } from "./skill-binding.ts";
import type { Upstream } from "./upstream.ts";

type CallerRules = NonNullable<GatewayFile["callers"]>[string];

/** A skill's id may hold a slash, and an agent's may not. */
export function splitGrant(grant: string): [agent: string, skill?: string] {
  const slash = grant.indexOf("/");
  return slash < 0 ? [grant] : [grant.slice(0, slash), grant.slice(slash + 1)];
}

/** The agent's skills that the file grants individually to any caller or tenant. */
export function grantedSkills({ callers = {}, tenants = {} }: GatewayFile, agent: string): string[] {
  const granted = [...Object.values(callers), ...Object.values(tenants)].flatMap(({ agents = [] }) =>
    agents.map(splitGrant).flatMap(([id, skill]) => (id === agent && skill) || []),
  );
  return [...new Set(granted)];
}

/** The granted skills that the agent's card does not have. */
export function unknownGrants(file: GatewayFile, agent: string, card: AgentCard): string[] {
  return grantedSkills(file, agent).filter((skill) => !card.skills.some(({ id }) => id === skill));
}

/** The file's rules for a caller and for its tenant. The same subject in another tenant is a different caller. */
export function rulesFor(
  { callers = {}, tenants = {} }: GatewayFile,
  { subject, tenant }: Caller,
): { own?: CallerRules; tenant?: TenantRules } {
  return {
    own: Object.hasOwn(callers, subject) && callers[subject]?.tenant === tenant ? callers[subject] : undefined,
    tenant: Object.hasOwn(tenants, tenant) ? tenants[tenant] : undefined,
  };
}

/**
 * Restricts only the requests that reach an upstream. So a caller who has lost access to an agent can still read and
 * cancel its own tasks, and an approver needs no access to what it approves. Both need the card, so every caller that
 * the file admits may read a private card. `next` is the server's own `authorize` hook.
 */
export function authorizer(
  file: GatewayFile,
  upstreams: ReadonlyMap<string, Upstream>,
  next: Authorize | undefined,
): Authorize {
  return async (request) => {
    const { action, caller, task, agent } = request;
    if (action === "card" && !isAdmitted(file, caller))
      throw denied("The gateway's file names neither you nor your tenant. Ask its operator for access.");
    if (action === "send" || (action === "answer" && task && isSameCaller(task.owner, caller))) {
      const refusal = refusalOf(file, request);
      if (refusal) throw denied(refusal);
      const upstream = upstreams.get(agent);
      if (upstream && !hasAllSkills(file, caller, agent)) await needBinding(upstream);
    }
    return next ? next(request) : true;
  };
}

export function hasAllSkills(file: GatewayFile, caller: Caller, agent: string): boolean {
  return skillsOf(file, caller, agent) === "all";
}

/** Throws unless the upstream runs only the named skill. While its card is unknown, the caller is asked to retry. */
async function needBinding(upstream: Upstream): Promise<void> {
  if (upstream.bindsSkill === undefined) await upstream.ready();
  if (!upstream.bindsSkill) throw denied(unboundRefusal(upstream.id));
}

function denied(message: string): A2AError {
  return new A2AError("PERMISSION_DENIED", message);
}

function isAdmitted(file: GatewayFile, caller: Caller): boolean {
  const { own, tenant } = rulesFor(file, caller);
  return (!file.callers && !file.tenants) || own !== undefined || tenant !== undefined;
}

function skillsOf(file: GatewayFile, caller: Caller, agent: string): Skills {
  const { own, tenant } = rulesFor(file, caller);
  return isAdmitted(file, caller) ? intersection(skillsIn(own?.agents, agent), skillsIn(tenant?.agents, agent)) : [];
}

function refusalOf(file: GatewayFile, { caller, agent, skill = ANY_SKILL }: AccessRequest): string | undefined {
  const skills = skillsOf(file, caller, agent);
  if (skills === "all" || skills.includes(skill)) return undefined;
  if (skills.length === 0) return `You may not use the agent ${quote(agent)}. Ask the gateway's operator for access.`;
  const listed = `Of the agent ${quote(agent)} you may use only ${skills.map(quote).join(", ")}`;
  return skill === ANY_SKILL ? `${listed}. Name the skill in the message's metadata.skillId.` : `${listed}.`;
}

type Skills = "all" | string[];

function skillsIn(grants: readonly string[] | undefined, agent: string): Skills {
  if (!grants || grants.includes(agent)) return "all";
  return grants.map(splitGrant).flatMap(([id, skill = ""]) => (id === agent ? [skill] : []));
}

function intersection(a: Skills, b: Skills): Skills {
  if (a === "all" || b === "all") return a === "all" ? b : a;
  return a.filter((skill) => b.includes(skill));
}
