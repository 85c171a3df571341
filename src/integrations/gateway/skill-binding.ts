/**
 * An upstream may ignore the skill that a message names, and do what the text says. Per-skill rules cannot be enforced
 * for it.
 */
import { quote } from "../../protocol/json.ts";

const BINDS_SKILL_SETTING = "bindsSkill: true";

export const UNBOUND_WARNING =
  "The upstream does not promise to run only the skill that a message names, so every message needs all its approvals, " +
  `and callers with only some of its skills are refused. If it does keep to that skill, set ${BINDS_SKILL_SETTING} on the agent`;

export function unboundRefusal(agent: string): string {
  return (
    `You may use only some skills of the agent ${quote(agent)}, and it does not promise to run only the one that you name. ` +
    `If it does, the gateway's operator can set ${BINDS_SKILL_SETTING} on that agent.`
  );
}
