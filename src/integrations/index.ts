export { fromExecutor } from "./executor/agent.ts";
export type { ExecutorOptions } from "./executor/options.ts";
export { serveGateway } from "./gateway/gateway.ts";
export { fromHttpHandler } from "./http-handler/agent.ts";
export type { HttpHandlerOptions } from "./http-handler/options.ts";
export { type ServeMcpOptions, serveMcp } from "./mcp/bridge/serve.ts";
export type { McpToolsOptions } from "./mcp/calling/options.ts";
export { type McpTools, mcpTools } from "./mcp/calling/tools.ts";
