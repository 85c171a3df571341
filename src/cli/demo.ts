import { Command } from "commander";
import { isWildcard } from "../net/addresses.ts";
import { banner } from "./banner.ts";
import { loadEnvFile } from "./env-file.ts";
import { addRegistryFlag, addServerFlags, type ServerFlags, serverOptions } from "./server-flags.ts";
import { addWorkbenchPort, workbenchLine } from "./workbench.ts";

export function demoCommand(): Command {
  const command = new Command("demo").description(
    "Serve sample agents, which need no AI key, with the workbench beside them",
  );
  return addWorkbenchPort(addRegistryFlag(addServerFlags(command)))
    .addHelpText("after", "\nExample:\n  errand demo --port 8080")
    .action(async ({ workbenchPort, ...flags }: ServerFlags & { workbenchPort?: number }) => {
      await loadEnvFile(flags.envFile);
      const { startServer } = await import("../server/serve.ts");
      const { LOOPBACK, localServerOf } = await import("./local-server.ts");
      const { DEFAULT_SUBJECT } = await import("../protocol/caller.ts");
      const { DEMO_AGENTS, DEMO_TOKEN } = await import("../demo/agents.ts");
      const assistant = await (await import("../demo/assistant/load.ts")).loadAssistant();
      const agents = assistant.agent ? [...DEMO_AGENTS, assistant.agent] : DEMO_AGENTS;
      const options = await serverOptions(flags);
      const tokens = options.tokens ?? { [DEFAULT_SUBJECT]: DEMO_TOKEN };
      const usesDemoToken = JSON.stringify(tokens).includes(JSON.stringify(DEMO_TOKEN));
      const { newDemoKey } = await import("../demo/signing-key.ts");
      // A server on a wildcard address takes the card's address from each request, so it cannot sign the card.
      const signs = options.signingKey === undefined && (options.publicUrl || !isWildcard(options.host ?? ""));
      const key = signs ? newDemoKey() : undefined;
      // Log only warnings, or a line for each transition would scroll the link out of sight.
      const defaults = { signingKey: key?.jwk, allowOutbound: LOOPBACK, log: "warn" as const };
      const started = await startServer(agents, { ...defaults, ...options, tokens });
      const { server } = started;
      const { startWorkbench } = await import("./start-workbench.ts");
      const workbench = await startWorkbench({ port: workbenchPort, portFlag: "--workbench-port" });
      workbench.show(await localServerOf(started, agents, { ...options, tokens }));
      // Publish the key last, so that a second demo that cannot start does not overwrite the first one's.
      key?.publish();

      // A token of the user's own is never printed.
      const token = usesDemoToken ? DEMO_TOKEN : "$A2A_TOKEN";
      const { programName, shellWord } = await import("./calling/shell.ts");
      const program = programName();
      const agent = (id: string): string => `${shellWord(`${server.url}/agents/${id}`)} --auth "Bearer ${token}"`;
      const toolLoop = assistant.agent
        ? `Talk to a tool loop. It runs on ${assistant.note}:\n\n  ${program} chat ${agent("assistant")}\n  > Where is PKG-1042?`
        : assistant.note;
      console.log(`${banner(server)}
Add two numbers:

  ${curl(`${server.url}/rest/message:send`, token, "sum-1", "[12,30]")}

Watch a task stream its findings and stop at a question:

  ${curl(`${server.url}/agents/logistics/rest/message:stream`, token, "parcel-1", "Where is PKG-1042?")}

Let agents delegate. Support passes up a question from Logistics, and Research calls three others:

  ${program} chat ${agent("support")}
  > My order has not arrived and I need it tomorrow

  ${program} send ${agent("research")} 'Why is the ferry cancelled in storms?'

${toolLoop}

${workbenchLine(workbench)}`);
    });
}

function curl(url: string, token: string, messageId: string, text: string): string {
  const body = JSON.stringify({ message: { messageId, role: "ROLE_USER", parts: [{ text }] } });
  const headers = `-H "Authorization: Bearer ${token}" -H 'A2A-Version: 1.0' -H 'Content-Type: application/json'`;
  return `curl -sN '${url.replaceAll("'", "%27")}' ${headers} -d '${body}'`;
}
