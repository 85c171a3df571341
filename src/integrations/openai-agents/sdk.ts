import type { Agent, AgentOutputType, FunctionTool } from "@openai/agents";
import { loadFramework } from "../models/framework.ts";

/** The framework does not export its version, so it is recognized by late additions to its exports. */
const EXPORTS = ["ModelTimeoutError", "InvalidToolOutputError", "isOpenAIResponsesCompactionOwnershipAwareSession"];

export const sdk: typeof import("@openai/agents") = await loadFramework(
  "errand/openai-agents",
  "@openai/agents@0.20",
  () => import("@openai/agents"),
  (agents) => EXPORTS.every((name) => name in agents),
);

export type SdkAgent = Agent<unknown, AgentOutputType>;
export type SdkTool = FunctionTool<unknown>;

const plainTool = sdk.tool({
  name: "plain",
  description: "",
  parameters: { type: "object", properties: {}, required: [], additionalProperties: false },
  execute: () => Promise.reject(new Error("This tool always fails")),
});

/** Makes a tool enabled and free of approval. The framework knows these functions, and treats them as constants. */
export const UNCONDITIONAL: Pick<SdkTool, "isEnabled" | "needsApproval"> = {
  isEnabled: plainTool.isEnabled,
  needsApproval: plainTool.needsApproval as unknown as SdkTool["needsApproval"],
};

/** What a tool without an `errorFunction` returns in place of an error. */
export const TOOL_ERROR_TEXT: string = String(await plainTool.invoke(new sdk.RunContext(), "{}"));

const plainAgent = new sdk.Agent({ name: "plain" });
const handoffs = [sdk.handoff(plainAgent), sdk.handoff(plainAgent, { isEnabled: false })];
const CONSTANTS = new Set([...Object.values(UNCONDITIONAL), ...handoffs.map(({ isEnabled }) => isEnabled)].map(String));

/** Whether the framework made this function from a boolean or a default. Such a rule needs no step. */
export function isConstant(rule: unknown): boolean {
  return typeof rule !== "function" || CONSTANTS.has(String(rule));
}
