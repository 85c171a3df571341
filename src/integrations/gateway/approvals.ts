/** Decides which approvals a message needs, and obtains them. */

import type { TaskContext } from "../../index.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { ANY_SKILL, withoutTerms } from "../../protocol/delegation.ts";
import { Rejected } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import { type AgentRules, type ApprovalRule, THE_CALLER } from "./schema.ts";

/** A message whose JSON is longer is left out of the question. Truncating it could hide the important part. */
const MAX_SHOWN_LENGTH = 4000;

/** Skills that have an approval rule in the file, but are not on the card. They are misspelt, or have been renamed. */
export function unknownSkills({ skills = {} }: AgentRules, card: AgentCard | undefined): string[] {
  return Object.keys(skills).filter((id) => skills[id]?.approval && !card?.skills.some((skill) => skill.id === id));
}

/** The approval rules for a skill. If it is uncertain which skill will run, the rules of all skills apply. */
export function approvalsFor(agent: AgentRules, card: AgentCard | undefined, skill: string): ApprovalRule[] {
  const { approval, skills = {} } = agent;
  const named = skill !== ANY_SKILL && card?.skills.some(({ id }) => id === skill);
  const own = named && Object.hasOwn(skills, skill) ? skills[skill] : undefined;
  const certain = named && unknownSkills(agent, card).length === 0;
  const rules = own ? [own.approval] : [approval, ...(certain ? [] : Object.values(skills).map((one) => one.approval))];
  return rules.flatMap((rule) => rule || []);
}

/** Merges rules into one for each approver, with the strictest settings. */
export function strictest(rules: readonly ApprovalRule[]): ApprovalRule[] {
  const byWhom = new Map<string, ApprovalRule>();
  for (const { by, timeout, self } of rules) {
    const other = byWhom.get(by) ?? { timeout, self };
    byWhom.set(by, { by, timeout: Math.min(timeout, other.timeout), self: self && other.self });
  }
  return [...byWhom.values()];
}

/** The step that records a task's rules, so that it keeps them when the file changes. */
export const POLICY_STEP = "read the policy";

export interface NeededApproval extends ApprovalRule {
  /** The message names a skill that the upstream may ignore. The question warns the approver of that. */
  unbound?: true;
}

/** Resolves only when every approval has been given. */
export async function obtainApprovals(
  task: TaskContext,
  agent: string,
  approvals: readonly NeededApproval[],
): Promise<void> {
  for (const approval of approvals) await obtain(task, agent, approval);
}

async function obtain(
  task: TaskContext,
  agent: string,
  { by: whom, timeout, self, unbound }: NeededApproval,
): Promise<void> {
  const warning = unbound
    ? [{ text: "The agent may do any of its skills, whichever is named. Judge by the message." }]
    : [];
  const { subject, onBehalfOf } = task.caller;
  const scope = whom === THE_CALLER ? undefined : whom;
  for (let notice: Part[] = []; ; notice = [{ text: "Someone other than its sender must approve this request." }]) {
    const question = [...notice, ...warning, ...questionOf(task, agent, scope)];
    const approval = await task.approve(`approval by ${whom}`, question, { scope, self, timeout });
    const person = approval.onBehalfOf ?? approval.by;
    if (!approval.approved)
      throw new Rejected(`${person} did not approve the request${approval.note ? `: ${approval.note}` : "."}`);
    // The runtime refuses a sender's own approval, but the journal of a task from version 0.1.0 may hold one.
    if (
      scope === undefined ||
      self ||
      approval.relayedFrom !== undefined ||
      (person !== subject && person !== onBehalfOf)
    )
      return;
  }
}

function questionOf({ caller, skill, input, metadata }: TaskContext, agent: string, scope: string | undefined): Part[] {
  const { parts } = input.message;
  const sender = caller.onBehalfOf === undefined ? caller.subject : `${caller.subject}, for ${caller.onBehalfOf},`;
  const purpose = skill === ANY_SKILL || skill === agent ? "" : ` for the skill ${quote(skill)}`;
  const approver = scope === undefined ? "your approval" : `approval by someone with the scope ${quote(scope)}`;
  const shown = JSON.stringify(parts).length <= MAX_SHOWN_LENGTH;
  const where = shown ? "The message:" : "The message is the first in this task's history.";
  const text = `A message from ${sender} to ${agent}${purpose} needs ${approver}. Forward it? ${where}`;
  // Show the metadata too: it is sent upstream, and the request's metadata is in no history.
  const { skillId: _, ...ofMessage } = withoutTerms(input.message.metadata) ?? {};
  const unseen = Object.entries({ messageMetadata: ofMessage, requestMetadata: metadata }).filter(
    ([, one]) => Object.keys(one).length > 0,
  );
  return [{ text }, ...(shown ? parts : []), ...(unseen.length > 0 ? [{ data: Object.fromEntries(unseen) }] : [])];
}
