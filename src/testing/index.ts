export type { EvalCheck, EvalRun } from "./eval-check.ts";
export { testAgent } from "./test-agent.ts";
export type { TestAgent, TestOptions, TestSendOptions } from "./types.ts";
