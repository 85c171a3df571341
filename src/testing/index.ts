export { testAgent } from "./test-agent.ts";
export type { SendOptions, TestAgent, TestOptions, TestResult } from "./types.ts";
