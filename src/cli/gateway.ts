import { Command } from "commander";
import { banner } from "./banner.ts";
import { loadEnvFile } from "./env-file.ts";
import { addServerFlags, anonymousOption, type ServerFlags, serverOptions } from "./server-flags.ts";

const AFTER = `
The smallest file:
  agents:
    logistics:
      url: http://127.0.0.1:8001

Example:
  errand gateway gateway.yaml --port 8080`;

export function gatewayCommand(): Command {
  const command = new Command("gateway")
    .description("Put existing A2A agents behind one address, with stored tasks, approvals and budgets")
    .argument("<file>", "YAML that names the agents, and who may use them");
  return addServerFlags(command)
    .addOption(anonymousOption())
    .addHelpText("after", AFTER)
    .action(async (file: string, flags: ServerFlags) => {
      await loadEnvFile(flags.envFile);
      const { serveGateway } = await import("../integrations/gateway/gateway.ts");
      const server = await serveGateway(file, await serverOptions(flags));
      // List the agents by id, because their names are untrusted text from the upstream.
      const agents = server.agents.map((agent) => ({ ...agent, name: agent.id }));
      console.log(
        banner({ ...server, agents: [...agents, { id: "", name: "Registry", url: `${server.url}/registry` }] }),
      );
    });
}
