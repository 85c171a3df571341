export { testAgent } from "./test-agent.ts";
export type { SendOptions, TestAgent, TestOptions } from "./types.ts";
