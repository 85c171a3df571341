import { Command } from "commander";
import { addFollowFlags, type ChatFlags, nonEmpty } from "./calling/flags.ts";
import { AGENT_ARGUMENT, addClientFlags } from "./client-flags.ts";

const AFTER = `
Each line is a message, and --timeout counts for each. /help lists the commands.
At a terminal, a line typed while a task works is a correction, if the agent takes those.

Examples:
  errand chat localhost:9999/agents/logistics
  printf 'Where is PKG-1042?\\nyes\\n' | errand chat localhost:9999/agents/logistics`;

export function chatCommand(): Command {
  const command = new Command("chat")
    .description("Talk with an agent, in one context, and answer its questions")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--context-id <id>", "go on in this conversation", nonEmpty)
    .option("--task-id <id>", "begin by picking up this task", nonEmpty)
    .option("--skill <id>", "ask for one of the card's skills", nonEmpty);
  return addClientFlags(addFollowFlags(command))
    .addHelpText("after", AFTER)
    .action(async (agent: string, flags: ChatFlags) => {
      process.exitCode = await (await import("./calling/chat.ts")).chat(agent, flags);
    });
}
