export type { LoopOptions, ModelAgentOptions, Prices } from "../models/options.ts";
export { type AiSdkAgentSettings, fromAiSdk } from "./agent.ts";
export { type DurableSettings, durable } from "./durable.ts";
export { type AgentToolOptions, agentTool, type TaskToolDefinition, taskTool } from "./task-tools.ts";
