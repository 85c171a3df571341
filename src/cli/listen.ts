import { Command } from "commander";
import { parsePort } from "../net/ports.ts";
import { nonEmpty } from "./calling/flags.ts";
import { AGENT_ARGUMENT, addClientFlags, collect } from "./client-flags.ts";
import { type ListenFlags, pushTokenOption } from "./push/flags.ts";

const AFTER = `
Notifications go to stdout, and refusals to stderr. An Errand agent reaches this machine only with --allow-outbound.

Example:
  errand listen localhost:9999 --push-token "$secret"
  errand send localhost:9999 "Reindex" --async --push-url http://127.0.0.1:9997/ --push-token "$secret"`;

export function listenCommand(): Command {
  const command = new Command("listen")
    .description("Receive an agent's push notifications, verify them and print them")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--host <address>", "address to listen on", nonEmpty, "127.0.0.1")
    .option("--port <number>", "0 for a free one", (text) => parsePort(text, "--port"), 9997)
    .option("--public-url <url>", "where the agent reaches it behind a proxy or a tunnel", nonEmpty)
    .addOption(pushTokenOption("the secret that each notification must carry"))
    .option(
      "--task-id <id>",
      "take only this task's; repeatable (default: any task that the agent lets you read)",
      (id, earlier?: string[]) => collect(nonEmpty(id), earlier),
    )
    .option("--push-issuer <url>", "who signs them (default: the card's)", nonEmpty)
    .option("--allow-unsigned", "trust the token alone, if the agent does not sign")
    .option("--fetch", "read the whole task at each notification, and print that");
  return addClientFlags(command)
    .addHelpText("after", AFTER)
    .action(async (agent: string, flags: ListenFlags) => {
      process.exitCode = await (await import("./push/listen.ts")).listen(agent, flags);
    });
}
