import type { Agent, AgentDefinition, SkillDefinition } from "./definition.ts";
import { prepareAgent } from "./prepared-agent.ts";

/**
 * Checks an agent's definition, so that a mistake is reported where the agent is written.
 *
 * @example
 * ```ts
 * export default defineAgent({ name: "Echo", description: "Repeats a message", run: (task) => task.input.text });
 * ```
 */
export function defineAgent<const Skill extends SkillDefinition = SkillDefinition>(
  definition: AgentDefinition<Skill>,
): Agent {
  const { id } = prepareAgent(definition);
  return { ...(definition as unknown as AgentDefinition), id };
}
