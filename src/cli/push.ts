import { Command, Option } from "commander";
import { nonEmpty } from "./calling/flags.ts";
import { taskSubcommand } from "./calling/task-subcommand.ts";
import { AGENT_ARGUMENT, addClientFlags, type ClientFlags } from "./client-flags.ts";
import { type CreateFlags, pushTokenOption, type ShowFlags } from "./push/flags.ts";

const CONFIG_ARGUMENT = "the push config's id";

const example = (line: string): string => `\nExample:\n  errand push ${line}`;
const showTokenOption = (): Option => new Option("--show-token", "print the config's secrets, and not ***");

export function pushCommand(): Command {
  return new Command("push")
    .description("Choose where an agent sends a task's notifications, and retry those that it gave up")
    .addCommand(createCommand())
    .addCommand(getCommand())
    .addCommand(listCommand())
    .addCommand(deleteCommand())
    .addCommand(deadCommand())
    .addCommand(retryCommand())
    .addHelpText("after", example('create localhost:9999 "$task" https://hooks.example.com/a2a'));
}

function createCommand(): Command {
  const command = taskSubcommand("create", "Have a task's notifications sent to a URL, and print the config's id")
    .argument("<url>", "the webhook", nonEmpty)
    .option("--id <id>", "replace the config that has this id, or make it (default: the agent picks one)", nonEmpty)
    .addOption(pushTokenOption("a secret that each notification will carry"))
    .addOption(
      new Option("--push-auth <value>", 'the Authorization header that they will have, such as "Bearer …"')
        .env("ERRAND_PUSH_AUTH")
        .argParser(nonEmpty),
    )
    .addOption(showTokenOption());
  return addClientFlags(command)
    .addHelpText("after", example('create localhost:9999 "$task" https://hooks.example.com/a2a --push-token "$secret"'))
    .action(async (agent: string, taskId: string, url: string, flags: CreateFlags) => {
      process.exitCode = await (await import("./push/configs.ts")).create(agent, taskId, url, flags);
    });
}

function getCommand(): Command {
  const command = taskSubcommand("get", "Show a push config")
    .argument("<config-id>", CONFIG_ARGUMENT, nonEmpty)
    .addOption(showTokenOption());
  return addClientFlags(command)
    .addHelpText("after", example('get localhost:9999 "$task" "$id"'))
    .action(async (agent: string, taskId: string, id: string, flags: ShowFlags) => {
      process.exitCode = await (await import("./push/configs.ts")).get(agent, { taskId, id }, flags);
    });
}

function listCommand(): Command {
  return addClientFlags(taskSubcommand("list", "List a task's push configs").addOption(showTokenOption()))
    .addHelpText("after", example('list localhost:9999 "$task"'))
    .action(async (agent: string, taskId: string, flags: ShowFlags) => {
      process.exitCode = await (await import("./push/configs.ts")).list(agent, taskId, flags);
    });
}

function deleteCommand(): Command {
  return addClientFlags(
    taskSubcommand("delete", "Delete a push config").argument("<config-id>", CONFIG_ARGUMENT, nonEmpty),
  )
    .addHelpText("after", example('delete localhost:9999 "$task" "$id"'))
    .action(async (agent: string, taskId: string, id: string, flags: ClientFlags) => {
      process.exitCode = await (await import("./push/configs.ts")).remove(agent, { taskId, id }, flags);
    });
}

function deadCommand(): Command {
  const command = new Command("dead")
    .description("List your push configs that an Errand agent has given up on")
    .argument("<agent>", AGENT_ARGUMENT);
  return addClientFlags(command)
    .addHelpText("after", example("dead localhost:9999"))
    .action(async (agent: string, flags: ClientFlags) => {
      process.exitCode = await (await import("./push/dead-letters.ts")).dead(agent, flags);
    });
}

function retryCommand(): Command {
  const command = taskSubcommand("retry", "Have an Errand agent deliver a dead config's notifications after all");
  return addClientFlags(command.argument("<config-id>", CONFIG_ARGUMENT, nonEmpty))
    .addHelpText("after", example('retry localhost:9999 "$task" "$id"'))
    .action(async (agent: string, taskId: string, id: string, flags: ClientFlags) => {
      process.exitCode = await (await import("./push/dead-letters.ts")).retry(agent, { taskId, id }, flags);
    });
}
