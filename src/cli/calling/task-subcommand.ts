import { Command } from "commander";
import { AGENT_ARGUMENT } from "../client-flags.ts";
import { nonEmpty } from "./flags.ts";

/** A subcommand whose first arguments are an agent and one of its tasks. */
export function taskSubcommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .argument("<agent>", AGENT_ARGUMENT)
    .argument("<task-id>", "the task's id", nonEmpty);
}
