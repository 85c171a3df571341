export type { LoopOptions, ModelAgentOptions, Prices } from "../models/options.ts";
export { type AiSdkAgentSettings, fromAiSdk } from "./agent.ts";
export { type DurableSettings, durable, type WithoutCallbacks } from "./durable.ts";
export { type Script, type ScriptedPrompt, type ScriptedReply, scriptedModel } from "./scripted-model.ts";
export { type AgentToolOptions, agentTool, type TaskToolDefinition, taskTool } from "./task-tools.ts";
export { idempotencyKeyOf } from "./tools.ts";
