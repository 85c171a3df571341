export { fromHttpHandler } from "./http-handler/agent.ts";
export type { HttpHandlerOptions } from "./http-handler/options.ts";
