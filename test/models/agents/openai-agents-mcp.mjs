/** An MCP server on stdio. `stock` counts its calls in its answer. */
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

let calls = 0;
const server = new McpServer({ name: "warehouse", version: "1" });
server.registerTool("stock", { inputSchema: { item: z.string() } }, ({ item }) => ({
  content: [{ type: "text", text: `${item} is call ${++calls}` }],
}));
server.registerTool("scrap", {}, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
