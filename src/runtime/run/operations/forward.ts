/** `task.forward` is a delegation of the caller's own message, whose child takes the task over. */
import { ErrandError } from "../../../protocol/errors.ts";
import * as option from "../../../protocol/options.ts";
import type { Run } from "../run.ts";
import { callSchema, type Perform, start } from "./delegate.ts";

const { agent, options } = callSchema.shape;
const { timeout, patience, resend, budget, skill } = options.unwrap().shape;
const forwardSchema = option.object({
  agent,
  options: option.object({ timeout, patience, resend, budget, skill }).prefault({}),
});

export function forwarder(
  run: Run,
  perform: Perform,
): (name: string, agent: unknown, options: unknown) => Promise<never> {
  let underWay = false;
  return async (name, agent, options) => {
    const served = run.env.agents.get(run.task.agent);
    if (!served?.standIn) throw misuse("is only for a stand-in. Set standIn: true on the agent, or use task.delegate");
    if (underWay) throw misuse("was called while another was under way. Await each, or use task.delegate for several");
    underWay = true;
    try {
      return await perform<never>("delegate", name, () => {
        const call = option.parse(forwardSchema, { agent, options }, "The call of task.forward");
        const { parts, metadata: { skillId: _, ...metadata } = {} } = run.start.message;
        // Neither "*" nor the skill that an agent has for want of any means something to the child.
        const { skills = [], extendedCard } = served.definition;
        const own = [...skills, ...(extendedCard?.skills ?? [])].find(({ id }) => id === run.task.skill);
        const terms = { ...call.options, skill: call.options.skill ?? own?.id, metadata, relay: true };
        return start(run, name, call.agent, parts, terms, true);
      });
    } finally {
      underWay = false;
    }
  };
}

function misuse(problem: string): ErrandError {
  return new ErrandError("INVALID_OPTIONS", `task.forward ${problem}.`);
}
