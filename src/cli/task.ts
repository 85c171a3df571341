import { Command } from "commander";
import { stateName, TASK_STATES } from "../protocol/states.ts";
import {
  addFollowFlags,
  type CancelFlags,
  type GetFlags,
  type ListFlags,
  nonEmpty,
  saveOption,
  streamOption,
  type WatchFlags,
} from "./calling/flags.ts";
import { taskSubcommand } from "./calling/task-subcommand.ts";
import { AGENT_ARGUMENT, addClientFlags, choice, countFlag } from "./client-flags.ts";

const example = (line: string): string => `\nExample:\n  errand task ${line}`;

export function taskCommand(): Command {
  return new Command("task")
    .description("Read, list, follow or cancel an agent's tasks")
    .addCommand(getCommand())
    .addCommand(listCommand())
    .addCommand(watchCommand())
    .addCommand(cancelCommand())
    .addHelpText("after", example("list localhost:9999 --status input-required"));
}

function getCommand(): Command {
  const command = taskSubcommand("get", "Show a task as it is now")
    .option("--history-length <count>", "at most this many of its latest messages", countFlag("--history-length"))
    .addOption(saveOption());
  return addClientFlags(command)
    .addHelpText("after", example('get localhost:9999 "$id" --history-length 0 -o json'))
    .action(async (agent: string, id: string, flags: GetFlags) => {
      process.exitCode = await (await import("./calling/task.ts")).get(agent, id, flags);
    });
}

function listCommand(): Command {
  const command = new Command("list")
    .description("List your tasks, the latest first")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--context-id <id>", "only those of this conversation", nonEmpty)
    .addOption(choice("--status <state>", "only those in this state", TASK_STATES.map(stateName)))
    .option("--since <when>", "only those whose status changed since: 2h, or 2030-01-31T09:00:00Z")
    .option("--page-size <count>", "tasks on a page (default: the agent's)", countFlag("--page-size", 1))
    .option("--page-token <token>", "begin at this page")
    .option("--all", "read every page")
    .option("--history-length <count>", "messages of each task, in JSON", countFlag("--history-length"))
    .option("--include-artifacts", "artifacts of each task, in JSON");
  return addClientFlags(command)
    .addHelpText("after", example("list localhost:9999 --status failed --since 1d --all"))
    .action(async (agent: string, flags: ListFlags) => {
      process.exitCode = await (await import("./calling/list.ts")).list(agent, flags);
    });
}

function watchCommand(): Command {
  const command = taskSubcommand("watch", "Follow a task until it ends or asks a question, and print its result")
    .option("--until-end", "wait through its questions, for someone else to answer")
    .addOption(streamOption())
    .addOption(saveOption());
  return addClientFlags(addFollowFlags(command))
    .addHelpText("after", example('watch localhost:9999 "$id" --until-end --save out'))
    .action(async (agent: string, id: string, flags: WatchFlags) => {
      process.exitCode = await (await import("./calling/task.ts")).watch(agent, id, flags);
    });
}

function cancelCommand(): Command {
  const command = taskSubcommand("cancel", "Ask the agent to cancel a task").option("--reason <text>", "tell it why");
  return addClientFlags(command)
    .addHelpText("after", example('cancel localhost:9999 "$id" --reason "Ordered twice"'))
    .action(async (agent: string, id: string, flags: CancelFlags) => {
      process.exitCode = await (await import("./calling/task.ts")).cancel(agent, id, flags);
    });
}
