import { Command, Option } from "commander";
import { addFollowFlags, nonEmpty, type SendFlags, saveOption, streamOption } from "./calling/flags.ts";
import { AGENT_ARGUMENT, addClientFlags, collect } from "./client-flags.ts";
import { pushTokenOption } from "./push/flags.ts";

const AFTER = `
Only the result goes to stdout. A timeout or Ctrl-C stops the waiting, and cancels nothing.

Examples:
  errand send localhost:9999 "Where is PKG-1042?"
  errand send localhost:9999 --task-id "$id" --correct "No, Rome"
  git diff | errand send localhost:9999 "Review this" -
  errand send localhost:9999 --file scan.pdf --data '{"pages":[1,2]}' --save out`;

export function sendCommand(): Command {
  const command = new Command("send")
    .description("Send a message, and follow its task until it ends or asks a question")
    .argument("<agent>", AGENT_ARGUMENT)
    .argument("[text...]", "the message; - is stdin, which is also read when there is nothing else to send")
    .option("-f, --file <file or url>", 'a file part, with ";type=text/csv" to name its type; repeatable', collect)
    .option("-d, --data <json>", "a data part: JSON, @file, or @- for stdin; repeatable", collect)
    .option("--part <json>", "a whole part, with its metadata: JSON, @file or @-; repeatable", collect)
    .option("--task-id <id>", "answer this task", nonEmpty)
    .option("--question-id <id>", "answer this question of the task's, if it is still open", nonEmpty)
    .addOption(
      new Option("--correct", "correct that task while it works, and answer nothing").conflicts([
        "questionId",
        "skill",
      ]),
    )
    .option("--context-id <id>", "go on in this conversation", nonEmpty)
    .option("--message-id <id>", "repeat an earlier send (default: a new UUID)", nonEmpty)
    .option("--skill <id>", "ask for one of the card's skills", nonEmpty)
    .option("--push-url <url>", "have the task's notifications sent to this webhook", nonEmpty)
    .addOption(pushTokenOption("a secret that each of them will carry"))
    .addOption(streamOption())
    .addOption(new Option("--async", "print the task's id, and do not wait").conflicts(["stream", "save", "poll"]))
    .addOption(saveOption());
  return addClientFlags(addFollowFlags(command))
    .addHelpText("after", AFTER)
    .action(async (agent: string, words: string[], flags: SendFlags) => {
      process.exitCode = await (await import("./calling/send.ts")).send(agent, words, flags);
    });
}
