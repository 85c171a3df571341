/** `task.forward` delegates the caller's own message. The child's progress and result become the task's. */

import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import type { TaskContext } from "../../agent/task-context.ts";
import type { OperationTools } from "../../engine/feature.ts";
import { checkName } from "../../engine/operations/task-context.ts";
import type { Run } from "../../engine/run/run.ts";
import { ANY_SKILL } from "../../protocol/delegation.ts";
import { ErrandError } from "../../protocol/errors.ts";
import * as option from "../../protocol/options.ts";
import type { Store } from "../../store/store.ts";
import { callSchema } from "./call.ts";
import { start } from "./delegate.ts";
import { carriedOver } from "./stand-in.ts";

const { agent, options } = callSchema.shape;
const { timeout, patience, resend, budget, skill } = options.unwrap().shape;
const forwardSchema = option.object({
  agent,
  options: option.object({ timeout, patience, resend, budget, skill }).prefault({}),
});

export function forwarder(store: Store, { run, perform, checked }: OperationTools): TaskContext["forward"] {
  let underWay = false;
  return async (given, agent, options) => {
    checked(() => checkName("forward", given));
    const name = run.redactor.mask(given);
    const served = run.agent;
    if (!served.standIn)
      throw misuse(run, "is only for a stand-in. Set standIn: true on the agent, or use task.delegate");
    if (underWay)
      throw misuse(run, "was called while another was under way. Await each, or use task.delegate for several");
    underWay = true;
    try {
      return await perform<never>("delegate", name, () => {
        const call = option.parse(forwardSchema, { agent, options }, "The call of task.forward");
        const { parts, metadata: { skillId: _, ...metadata } = {} } = run.start.message;
        const terms = { ...call.options, skill: call.options.skill ?? skillFor(served, run.task.skill), relay: true };
        const carried = (): ReturnType<typeof carriedOver> => carriedOver(store, run.task, run.start, call.agent);
        return start(run, { name, target: call.agent, parts, metadata, options: terms, carried, key: "" });
      });
    } finally {
      underWay = false;
    }
  };
}

/** A skill that the agent no longer lists is still forwarded, or the child might run one that was not authorized. */
function skillFor({ id, definition }: PreparedAgent, skill: string): string | undefined {
  const isImplicit = skill === id && !definition.skills?.length;
  return skill === ANY_SKILL || isImplicit ? undefined : skill;
}

function misuse(run: Run, problem: string): ErrandError {
  const error = new ErrandError("INVALID_OPTIONS", `task.forward ${problem}.`);
  run.misused(error);
  return error;
}
