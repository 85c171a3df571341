import { Command } from "commander";
import { AGENT_ARGUMENT, addClientFlags, type ClientFlags } from "./client-flags.ts";

export interface CardFlags extends ClientFlags {
  extended?: boolean;
}

const EXAMPLES = `
Examples:
  errand card get http://localhost:9999
  errand card get agent-card.json -o json`;

export function cardCommand(): Command {
  const get = new Command("get")
    .description("Show an agent's card, where it was found, and its faults")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--extended", "ask the agent, with your credentials, for its extended card");
  addClientFlags(get)
    .addHelpText("after", `\n-o json prints the card as it was published, and the faults on stderr.\n${EXAMPLES}`)
    .action(async (agent: string, flags: CardFlags) => {
      process.exitCode = await (await import("./card/get.ts")).getCard(agent, flags);
    });
  return new Command("card").description("Read an agent's card").addCommand(get).addHelpText("after", EXAMPLES);
}
