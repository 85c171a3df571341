import { Command, Option } from "commander";
import { isWebUrl } from "../net/origins.ts";
import { invalidOptions } from "../protocol/errors.ts";
import type { CheckFlags } from "./check/flags.ts";
import { AGENT_ARGUMENT, addClientFlags } from "./client-flags.ts";

const AFTER = `
It calls every address in the card, a card file's too, unless you say --offline. Each probe is tried once, and waits 10s,
or 30s for work; --call-timeout sets both. The exit code is 1 if a finding is an error.

Examples:
  errand check http://localhost:9999
  errand check https://agent.example.com --auth "Bearer $TOKEN" --send "Where is PKG-1042?"
  errand check agent-card.json --offline -o json`;

export function checkCommand(): Command {
  const command = new Command("check")
    .description("Find what is wrong with an agent: lint its card, and probe each interface that it declares")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--send [text]", "also run the probes that start work (default: the first skill's first example)")
    .option("--origin <origin>", "test CORS for a web page at this origin", parseOrigin)
    .addOption(new Option("--offline", "only lint the card").conflicts(["send", "origin"]));
  return addClientFlags(command)
    .addHelpText("after", AFTER)
    .action(async (agent: string, flags: CheckFlags) => {
      process.exitCode = await (await import("./check/run.ts")).runCheck(agent, flags);
    });
}

function parseOrigin(text: string): string {
  if (isWebUrl(text)) return new URL(text).origin;
  throw invalidOptions("--origin must be an origin, such as https://app.example.com.");
}
