export { fromExecutor } from "./executor/agent.ts";
export type { ExecutorOptions } from "./executor/options.ts";
export { fromHttpHandler } from "./http-handler/agent.ts";
export type { HttpHandlerOptions } from "./http-handler/options.ts";
