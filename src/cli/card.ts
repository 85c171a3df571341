import { Command, Option } from "commander";
import type { CardFlags, SignFlags } from "./card/flags.ts";
import { AGENT_ARGUMENT, addClientFlags, type ClientFlags } from "./client-flags.ts";

const EXAMPLES = `
Examples:
  errand card get http://localhost:9999
  errand card get agent-card.json -o json
  errand card sign agent-card.json --signing-key private-key.json > signed.json
  errand card verify localhost:9999 --jwks .errand/trusted-jwks.json`;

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

  const sign = new Command("sign")
    .description("Print a card with its signature")
    .argument("<agent>", AGENT_ARGUMENT)
    .addOption(new Option("--signing-key <file>", "the private key, as a JWK or a JWK Set").env("SIGNING_JWK_FILE"));
  addClientFlags(sign)
    .addHelpText("after", EXAMPLES)
    .action(async (agent: string, flags: SignFlags) => {
      process.exitCode = await (await import("./card/signatures.ts")).signCard(agent, flags);
    });

  const verify = new Command("verify")
    .description("Check a card's signature against keys that you trust")
    .argument("<agent>", AGENT_ARGUMENT);
  addClientFlags(verify)
    .addHelpText("after", `\nIt exits 0 for valid, and 4 for unsigned, unverified or invalid.\n${EXAMPLES}`)
    .action(async (agent: string, flags: ClientFlags) => {
      process.exitCode = await (await import("./card/signatures.ts")).verifySignature(agent, flags);
    });

  const card = new Command("card").description("Read, sign or verify an agent's card").addHelpText("after", EXAMPLES);
  return card.addCommand(get).addCommand(sign).addCommand(verify);
}
