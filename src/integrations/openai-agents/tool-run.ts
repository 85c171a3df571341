/**
 * Runs one tool call inside a step, as a small run of the framework whose model makes just that call. So the framework
 * itself parses the arguments, and applies the tool's guardrails, timeout and `errorFunction`.
 */
import type { FunctionToolResult, Model, protocol, RunContext } from "@openai/agents";
import type { StepAttempt } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { quote, tryParseJson } from "../../protocol/json.ts";
import { Answer } from "../models/answer.ts";
import type { Loop } from "./loop.ts";
import { nameOf } from "./model.ts";
import { type SdkAgent, type SdkTool, sdk, TOOL_ERROR_TEXT, UNCONDITIONAL } from "./sdk.ts";

export interface Invocation {
  /** The user's own agent and tool. */
  agent: SdkAgent;
  tool: SdkTool;
  toolCall: protocol.FunctionCallItem;
  context: RunContext;
}

/** The framework has turned the tool's error into text for the model. As an error again, it can be retried. */
class ToolFailed extends Error {
  override name = "ToolFailed";
}

/** Asks the tool's `needsApproval`, with the arguments as its schema parses them. The tool does not run. */
export async function needsApproval(invocation: Invocation, loop: Loop): Promise<boolean> {
  const stop = sdk.defineToolInputGuardrail({
    name: "stop",
    run: async () => sdk.ToolGuardrailFunctionOutputFactory.rejectContent("Not run"),
  });
  const tool = { ...invocation.tool, inputGuardrails: [stop], outputSchema: undefined, customDataExtractor: undefined };
  const { waitsFor } = await runAlone({ ...invocation, tool }, loop, loop.task.signal);
  return waitsFor !== undefined;
}

/** Resolves to the tool's output, in a form that can be recorded and that gives the model the same content. */
export async function runTool(invocation: Invocation, loop: Loop, attempt: StepAttempt): Promise<unknown> {
  const { agent, context } = invocation;
  const { name, inputGuardrails = [], outputGuardrails = [] } = invocation.tool;
  const tool: SdkTool = {
    ...invocation.tool,
    needsApproval: UNCONDITIONAL.needsApproval,
    inputGuardrails: inputGuardrails.map((one) => ({ ...one, run: (data) => one.run({ ...data, agent }) })),
    outputGuardrails: outputGuardrails.map((one) => ({ ...one, run: (data) => one.run({ ...data, agent }) })),
  };
  const before = { ...context.usage };
  let outcome: Outcome | undefined;
  try {
    outcome = await runAlone({ ...invocation, tool }, loop, attempt.signal, agent);
  } finally {
    const { inputTokens, outputTokens } = context.usage;
    const used = { input: inputTokens - before.inputTokens, output: outputTokens - before.outputTokens };
    await chargeChild(used, outcome?.result?.agentRunResult, agent, loop, attempt);
  }
  const { result, waitsFor } = outcome;
  if (waitsFor !== undefined)
    throw new Failed(
      `The tool ${quote(name)} runs an agent whose tool ${quote(waitsFor)} needs approval. An agent inside asTool() cannot pause. Use a handoff, or put needsApproval on asTool().`,
    );
  if (!result || result.output === TOOL_ERROR_TEXT) throw new ToolFailed(TOOL_ERROR_TEXT);
  const { output: sent } = result.runItem.rawItem as protocol.FunctionCallResultItem;
  const isText = typeof sent === "object" && "type" in sent && sent.type === "text";
  return isText && typeof result.output !== "string" ? (tryParseJson(sent.text) ?? sent.text) : result.output;
}

/** Counts the tokens of an agent that ran inside the tool. If its model is unknown, they have the price of `agent`'s. */
async function chargeChild(
  used: { input: number; output: number },
  child: NonNullable<Outcome["result"]>["agentRunResult"],
  agent: SdkAgent,
  loop: Loop,
  attempt: StepAttempt,
): Promise<void> {
  // A child that was given a context of its own has added nothing to the tool's.
  const own = used.input === 0 ? child?.state.usage : undefined;
  const usage = own ? { input: own.inputTokens, output: own.outputTokens } : used;
  if (usage.input === 0) return;
  const request = { provider: "openai", model: nameOf((child?.lastAgent ?? agent).model), prompt: undefined };
  await new Answer(loop.task, loop.settings, request, attempt, false).finish({ reason: "stop", usage });
}

interface Outcome {
  result?: Extract<FunctionToolResult, { type: "function_output" }>;
  /** The name of a tool that needs approval. */
  waitsFor?: string;
}

/** `listener` gets the tool's lifecycle events. */
async function runAlone(
  invocation: Invocation,
  loop: Loop,
  signal: AbortSignal,
  listener?: SdkAgent,
): Promise<Outcome> {
  const { agent, tool, toolCall, context } = invocation;
  const { caller: _, ...call } = toolCall;
  const outcome: Outcome = {};
  const alone = new sdk.Agent({
    name: agent.name,
    model: { getResponse: async () => ({ usage: new sdk.Usage(), output: [call] }) } as unknown as Model,
    tools: [{ ...tool, isEnabled: UNCONDITIONAL.isEnabled, deferLoading: false, allowedCallers: undefined }],
    toolUseBehavior(_context, [result]) {
      if (result?.type === "function_output") outcome.result = result;
      return { isFinalOutput: true, isInterrupted: undefined, finalOutput: "" };
    },
  });
  alone.on("agent_tool_start", (...event) => listener?.emit("agent_tool_start", ...event));
  alone.on("agent_tool_end", (...event) => listener?.emit("agent_tool_end", ...event));
  const runner = new sdk.Runner({ modelProvider: loop.modelProvider, tracingDisabled: true });
  const { interruptions } = await runner.run(alone, "", { context, signal, maxTurns: 1 }).catch((error: unknown) => {
    throw withoutRunState(error, tool.name);
  });
  return interruptions[0] ? { waitsFor: interruptions[0].name ?? tool.name } : outcome;
}

/** The framework's errors hold the whole run, which must not be recorded. */
function withoutRunState(error: unknown, tool: string): unknown {
  if (error instanceof sdk.ToolCallError) return withoutRunState(error.error, tool);
  if (
    error instanceof sdk.ToolInputGuardrailTripwireTriggered ||
    error instanceof sdk.ToolOutputGuardrailTripwireTriggered
  )
    return new Failed(`The guardrail ${quote(error.result.guardrail.name)} stopped the tool ${quote(tool)}.`);
  return error instanceof sdk.AgentsError ? new Error(`${error.name}: ${error.message}`) : error;
}
