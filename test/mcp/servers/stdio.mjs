/** `node stdio.mjs <kind> <file>`: a server that appends what happens to the file. */
import { appendFileSync } from "node:fs";
import { addTools } from "./tools.mjs";

const [kind, file] = process.argv.slice(2);
const record = (event) => appendFileSync(file, `${JSON.stringify(event)}\n`);
const info = { name: "test", version: "1" };

if (kind === "old") {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await addTools(new McpServer(info), record).connect(new StdioServerTransport());
} else {
  const { McpServer } = await import("@modelcontextprotocol/server");
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(() => addTools(new McpServer(info), record), { legacy: kind === "only new" ? "reject" : "serve" });
}
// It does not end with its stdin, though it does not outlive the test run either.
if (kind === "clinging") setTimeout(() => process.exit(), 60_000);
