/** MCP servers for an agent to call. Each gives the `options` that name it, and the `events` that it has recorded. */
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { listen } from "../client/support/sockets.ts";
import { COMMAND, ROOT, tempDir } from "../support/process.ts";
import { addTools } from "./servers/tools.mjs";

const INFO = { name: "test", version: "1" };

export function onStdio(kind = "new") {
  const file = join(tempDir(), "events");
  writeFileSync(file, "");
  const args = [...COMMAND.slice(0, -1), join(ROOT, "test/mcp/servers/stdio.mjs"), kind, file];
  const events = () =>
    readFileSync(file, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { options: { name: "desk", command: process.execPath, args }, events };
}

async function onHttp(handlerFor) {
  const [events, headers] = [[], []];
  const handle = handlerFor((event) => events.push(event));
  const listener = await listen((request, response) => {
    headers.push(request.headers);
    return handle(request, response);
  });
  return { ...listener, options: { name: "desk", url: `${listener.url}/mcp` }, events: () => events, headers };
}

export function onNewHttp() {
  return onHttp((record) => {
    const { fetch } = createMcpHandler(() => addTools(new McpServer(INFO), record), { legacy: "reject" });
    return getRequestListener(fetch, { overrideGlobalObjects: false });
  });
}

export async function onOldHttp() {
  const sessions = new Map();
  const server = await onHttp((record) => async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await addTools(new OldServer(INFO), record).connect(transport);
    return transport.handleRequest(request, response);
  });
  return { ...server, sessions };
}

export const callsTo = (server) => server.events().filter(({ tool }) => tool);

/** In a container with no init, an orphan that has ended stays a zombie. */
export function isRunning(pid) {
  try {
    if (process.platform === "linux") return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
