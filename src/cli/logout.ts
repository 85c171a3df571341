import { Command } from "commander";
import { AGENT_ARGUMENT, registryOption } from "./client-flags.ts";

const AFTER = `
It removes the tokens from this machine, and ends no session at the provider.

Examples:
  errand logout https://agent.example.com
  errand logout`;

export function logoutCommand(): Command {
  return new Command("logout")
    .description("Forget the OAuth tokens that are kept for an agent, or for all")
    .argument("[agent]", AGENT_ARGUMENT)
    .addOption(registryOption())
    .addHelpText("after", AFTER)
    .action(async (agent: string | undefined, { registry }: { registry?: string }) => {
      await (await import("./auth/forget.ts")).forgetTokens(agent, registry || undefined);
    });
}
