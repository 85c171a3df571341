import { Command } from "commander";
import { addFollowFlags } from "./calling/flags.ts";
import { AGENT_ARGUMENT, addConnectionFlags, durationFlag } from "./client-flags.ts";
import type { McpFlags } from "./mcp/serve.ts";

const AFTER = `
An MCP host starts this command, and speaks to it on stdin and stdout. Keep --wait below the host's own timeout.

Example:
  errand mcp localhost:9999/agents/logistics`;

export function mcpCommand(): Command {
  const command = new Command("mcp")
    .description("Offer an agent's skills as tools to an MCP host, on stdio")
    .argument("<agent>", AGENT_ARGUMENT)
    .option(
      "--wait <duration>",
      "how long a call waits before it returns the task's id (default 45s)",
      durationFlag("--wait"),
    );
  return addConnectionFlags(addFollowFlags(command))
    .addHelpText("after", AFTER)
    .action(async (agent: string, flags: McpFlags) => {
      await (await import("./mcp/serve.ts")).serveMcp(agent, flags);
    });
}
