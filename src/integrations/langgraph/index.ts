export type { ModelAgentOptions, Prices } from "../models/options.ts";
export { fromLangGraph } from "./agent.ts";
export type { CompiledGraph, LangGraphOptions } from "./options.ts";
