import type { StepResult, StopCondition, ToolSet } from "ai";

const MAX_MODEL_CALLS = 20;

type StopWhen = StopCondition<ToolSet> | StopCondition<ToolSet>[] | undefined;

export async function isMet(stopWhen: StopWhen, steps: StepResult<ToolSet>[]): Promise<boolean> {
  if (stopWhen === undefined) return steps.length >= MAX_MODEL_CALLS;
  return (await Promise.all([stopWhen].flat().map((stops) => stops({ steps })))).some(Boolean);
}

/**
 * Whether a limit has stopped the loop before its answer. A loop that stops at a certain tool has done what was meant,
 * and its condition is not met once the tool calls are hidden.
 */
export async function isLimit(stopWhen: StopWhen, steps: StepResult<ToolSet>[]): Promise<boolean> {
  if (steps.at(-1)?.toolCalls.every(({ providerExecuted }) => providerExecuted)) return false;
  return isAtLimit(stopWhen, steps);
}

/** Whether these steps leave no room for another model call. */
export function isAtLimit(stopWhen: StopWhen, steps: StepResult<ToolSet>[]): Promise<boolean> {
  const none = { value: [] };
  return isMet(
    stopWhen,
    steps.map((step) => Object.create(step, { content: none, toolCalls: none, toolResults: none })),
  );
}
