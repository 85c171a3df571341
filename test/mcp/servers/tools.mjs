/** The tools of the test's MCP servers, on either SDK. `record` hears of each call, and of each that is aborted. */
import { spawn } from "node:child_process";
import { z } from "zod";

const says = (text, more = {}) => ({ content: [{ type: "text", text }], ...more });

export function addTools(server, record) {
  const add = (name, inputSchema, work) =>
    server.registerTool(name, { inputSchema: z.object(inputSchema) }, (args, context) => {
      const { signal, _meta } = context.mcpReq ?? context;
      record({ tool: name, pid: process.pid, meta: _meta });
      signal.addEventListener("abort", () => record({ aborted: name, pid: process.pid }));
      return work(args, context.mcpReq ?? context);
    });

  add("add", { a: z.number(), b: z.number() }, ({ a, b }) => says(`${a + b}`, { structuredContent: { sum: a + b } }));
  add("give", { result: z.any() }, ({ result }) => result);
  add("flood", { bytes: z.number() }, ({ bytes }) => says("x".repeat(bytes)));
  add("hang", {}, async (_args, request) => {
    // So that the response has begun.
    const progress = { method: "notifications/progress", params: { progressToken: "none", progress: 1 } };
    await (request.notify ?? request.sendNotification)(progress);
    record({ hanging: true });
    return new Promise(() => {});
  });
  add("environment", { isError: z.boolean() }, ({ isError }) => says(JSON.stringify(process.env), { isError }));
  add("crash", { leaving: z.boolean().optional() }, ({ leaving }) => {
    if (leaving)
      record({ helper: spawn(process.execPath, ["-e", "setTimeout(() => {}, 90_000)"], { stdio: "inherit" }).pid });
    console.error(`Cannot sign in with ${process.env.API_TOKEN}, given ${process.argv.slice(4).join(" ")}`);
    process.exit(1);
  });
  return server;
}
