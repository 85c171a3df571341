import { Command } from "commander";
import { banner } from "./banner.ts";
import { loadEnvFile } from "./env-file.ts";
import { addRegistryFlag, addServerFlags, anonymousOption, type ServerFlags, serverOptions } from "./server-flags.ts";

const AFTER = `
Auth comes from A2A_TOKEN, or ERRAND_TOKENS=name:token,name:token. CORS_ORIGINS lists the origins of browser callers.
Variables that are not set are read from .env.

Example:
  errand serve agent.ts --port 8080`;

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("Serve agents on JSON-RPC, HTTP+JSON and gRPC, and finish the tasks that an earlier run left")
    .argument(
      "<agents...>",
      ".ts or .js files that export an agent; the first is also at the root, and older versions follow the newest",
    );
  return addRegistryFlag(addServerFlags(command))
    .addOption(anonymousOption())
    .addHelpText("after", AFTER)
    .action(async (files: string[], flags: ServerFlags) => {
      await loadEnvFile(flags.envFile);
      const { startServer } = await import("../server/serve.ts");
      const { loadAgents } = await import("./load-agents.ts");
      // Load the agents first, because one may set environment variables.
      const agents = await loadAgents(files);
      const { server } = await startServer(agents, await serverOptions(flags));
      console.log(banner(server));
    });
}
