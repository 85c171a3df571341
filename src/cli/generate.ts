import { Command } from "commander";
import type { GenerateFlags } from "./project/flags.ts";

const EXAMPLES = `
Examples:
  errand generate --out server.zip --name "Order desk"
  errand generate --out server.zip --durable --card agent-card.json`;

export function generateCommand(): Command {
  return new Command("generate")
    .description("Write a server project that puts A2A in front of an HTTP handler in any language")
    .option("--out <file>", "the archive to write", "server.zip")
    .option("--force", "replace that file if it exists")
    .option("--durable", "tasks with retries, cancel, push and questions, in place of direct replies")
    .option("--name <text>", "the agent's name")
    .option("--description <text>", "what it does")
    .option("--card <file or url>", "take the name, the description and the skills from an Agent Card")
    .addHelpText("after", EXAMPLES)
    .action(async (flags: GenerateFlags) => {
      console.log(await (await import("./project/archive.ts")).writeArchive(flags));
    });
}
