/** The gateway's agents. Each is an ordinary one, which gets its approvals and then forwards or delegates. */

import type { AgentDefinition, ForwardOptions, TaskContext } from "../../index.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { ANY_SKILL, tighter } from "../../protocol/delegation.ts";
import { asksApproval } from "../../protocol/skill-approvals.ts";
import { approvalsFor, obtainApprovals, POLICY_STEP, strictest } from "./approvals.ts";
import { describe } from "./description.ts";
import { rulesFor } from "./permissions.ts";
import { enforcePolicy } from "./policy.ts";
import type { Rates } from "./rates.ts";
import type { AgentRules, GatewayFile } from "./schema.ts";
import type { Upstream } from "./upstream.ts";

export interface Policy {
  file: GatewayFile;
  rates: Rates;
}

/**
 * The agent that stands in for one upstream. It refuses messages in `route` and `reply`, because those run before a
 * task exists, and never for a retry.
 */
export function standInFor(upstream: Upstream, card: AgentCard | undefined, { file, rates }: Policy): AgentDefinition {
  const { id, url, rules } = upstream;
  const described = describe(id, url, card);
  const description = rules.description ?? described.description;
  // With no skills, an agent has one of its own id.
  const skills = (described.skills?.length ? described.skills : [{ id, name: described.name, description }]).map(
    (skill) => ({
      ...skill,
      asksApproval:
        approvalsFor(rules, card, skill.id).length > 0 || (card !== undefined && asksApproval(card, skill.id)),
    }),
  );
  return {
    ...described,
    description,
    skills: skills.some((skill) => skill.asksApproval) ? skills : described.skills,
    standIn: true,
    privateCard: upstream.hasPrivateCard,
    route: ({ message }) => upstream.ready(message.metadata?.skillId),
    reply: (_, { caller }) => rates.count(caller, [id]),
    async run(task) {
      await enforcePolicy(task, upstream, file);
      // Name the skill here, because the card that listed it may not be available after a restart.
      const skill = task.skill === ANY_SKILL ? undefined : task.skill;
      await task.forward(id, upstream.target, { ...forwardOptionsOf(task, file, rules), skill });
    },
  };
}

/**
 * The agent for a group. No member gets the message until every approval is given. If one member fails, the task fails
 * and the other members are canceled.
 */
export function groupOf(id: string, rules: AgentRules, members: Upstream[], { file, rates }: Policy): AgentDefinition {
  const ids = members.map((member) => member.id);
  const description =
    rules.description ?? `Sends each message to ${ids.join(", ")}, and gathers their questions and results`;
  const approves = [rules, ...members.map((member) => member.rules)].some(
    (one) => approvalsFor(one, undefined, ANY_SKILL).length > 0,
  );
  return {
    id,
    name: id,
    description,
    skills: [{ id, description, asksApproval: approves }],
    budget: rules.budget,
    route: async () => void (await Promise.all(members.map((member) => member.ready()))),
    reply: (_, { caller }) => rates.count(caller, [id, ...ids]),
    async run(task) {
      // Record the members, because the file may have changed when the task is replayed.
      const targets = await task.step("list the members", () => members.map(({ id, target }) => ({ id, target })));
      const rulesOf = (member: string): AgentRules => file.agents[member] ?? {};
      const everyone = [rules, ...targets.map(({ id }) => rulesOf(id))];
      const approvals = await task.step(POLICY_STEP, () =>
        strictest(everyone.flatMap((one) => approvalsFor(one, undefined, ANY_SKILL))),
      );
      await obtainApprovals(task, id, approvals);
      const { skillId: _, ...metadata } = task.input.message.metadata ?? {};
      const ask = async ({ id: member, target }: (typeof targets)[number]): Promise<void> => {
        const terms = forwardOptionsOf(task, file, rulesOf(member), rules.timeout);
        const { message, task: child } = await task.delegate(member, target, task.input.message.parts, {
          ...terms,
          metadata,
          relay: true,
        });
        const finalMessage = message ?? child?.status.message;
        if (finalMessage?.parts.length) await task.artifact(member, finalMessage.parts);
      };
      await Promise.all(targets.map(ask));
    },
  };
}

/** The stricter of the agent's limits and the tenant's. */
function forwardOptionsOf(
  { caller }: TaskContext,
  file: GatewayFile,
  agent: AgentRules,
  within?: number,
): ForwardOptions {
  const { tenant } = rulesFor(file, caller);
  const timeouts = [agent.timeout, tenant?.timeout, within].filter((one) => one !== undefined);
  return {
    timeout: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
    budget: tighter(agent.budget, tenant?.budget),
    patience: agent.patience,
    resend: agent.resend,
  };
}
