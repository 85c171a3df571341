import { Command } from "commander";
import { addFollowFlags } from "./calling/flags.ts";
import { AGENT_ARGUMENT, addConnectionFlags, type ConnectionFlags, durationFlag } from "./client-flags.ts";
import { connectOptions } from "./connect-options.ts";

interface McpFlags extends ConnectionFlags {
  wait?: number;
  poll?: boolean;
  allowModelApprovals?: boolean;
}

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
    )
    .option("--allow-model-approvals", "let the model approve with no person, where the host can show no form");
  return addConnectionFlags(addFollowFlags(command)).addHelpText("after", AFTER).action(offer);
}

async function offer(agent: string, flags: McpFlags): Promise<void> {
  const [{ connect }, { serveMcp }, { authAdvice }] = await Promise.all([
    import("../client/node.ts"),
    import("../integrations/mcp/bridge/serve.ts"),
    import("./auth/advice.ts"),
  ]);
  const options = await connectOptions(agent, flags);
  const client = await connect(agent, options);
  const { wait, poll, allowModelApprovals } = flags;
  await serveMcp(client, { wait, poll, allowModelApprovals, authAdvice: authAdvice(client.card, options) });
  await client.close();
}
