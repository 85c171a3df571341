/** Which agents and skills each caller may use. */

import type { AccessRequest, AgentCard, Authorize } from "../../index.ts";
import { type Caller, isSameCaller } from "../../protocol/caller.ts";
import { ANY_SKILL } from "../../protocol/delegation.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { GatewayFile, TenantRules } from "./schema.ts";

type CallerRules = NonNullable<GatewayFile["callers"]>[string];

/** A skill's id may hold a slash, and an agent's may not. */
export function splitGrant(grant: string): [agent: string, skill?: string] {
  const slash = grant.indexOf("/");
  return slash < 0 ? [grant] : [grant.slice(0, slash), grant.slice(slash + 1)];
}

/** The skills of the agent that the file lets someone use, and that its card does not have. */
export function strayGrants({ callers = {}, tenants = {} }: GatewayFile, agent: string, card: AgentCard): string[] {
  const granted = [...Object.values(callers), ...Object.values(tenants)].flatMap(({ agents = [] }) =>
    agents.map(splitGrant).flatMap(([id, skill]) => (id === agent && skill) || []),
  );
  return [...new Set(granted)].filter((skill) => !card.skills.some(({ id }) => id === skill));
}

/** What the file says of a caller, and of its tenant. The same subject in another tenant is someone else. */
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
 * Only what reaches an upstream is restricted. So one who has lost an agent can still read and cancel its own tasks
 * there, and an approver needs no right to use what it approves. `next` is the server's own hook.
 */
export function authorizer(file: GatewayFile, next: Authorize | undefined): Authorize {
  return (request) => {
    const { action, caller, task } = request;
    const forwards = action === "send" || (action === "answer" && task && isSameCaller(task.owner, caller));
    const refusal = forwards && refusalOf(file, request);
    if (refusal) throw new A2AError("PERMISSION_DENIED", refusal);
    return next ? next(request) : true;
  };
}

function refusalOf(file: GatewayFile, { caller, agent, skill = ANY_SKILL }: AccessRequest): string | undefined {
  if (!file.callers && !file.tenants) return undefined;
  const { own, tenant } = rulesFor(file, caller);
  const skills = own || tenant ? both(skillsIn(own?.agents, agent), skillsIn(tenant?.agents, agent)) : [];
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

function both(a: Skills, b: Skills): Skills {
  if (a === "all" || b === "all") return a === "all" ? b : a;
  return a.filter((skill) => b.includes(skill));
}
