export type { LoopOptions, ModelAgentOptions, Prices } from "../models/options.ts";
export { fromOpenAiAgent, type OpenAiAgentCard } from "./agent.ts";
