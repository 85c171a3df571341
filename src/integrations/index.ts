export { fromExecutor } from "./executor/agent.ts";
export type { ExecutorOptions } from "./executor/options.ts";
export { serveGateway } from "./gateway/gateway.ts";
export { fromHttpHandler } from "./http-handler/agent.ts";
export type { HttpHandlerOptions } from "./http-handler/options.ts";
export type { McpToolsOptions } from "./mcp/options.ts";
export { type McpTools, mcpTools } from "./mcp/tools.ts";
