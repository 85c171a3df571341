export { testAgent } from "./test-agent.ts";
export type { TestAgent, TestOptions, TestSendOptions } from "./types.ts";
