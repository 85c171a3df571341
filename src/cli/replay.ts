import { Command } from "commander";
import { collect } from "./client-flags.ts";
import { envFileOption } from "./env-file.ts";
import type { ReplayFlags } from "./replay/run.ts";

const AFTER = `
Name the files as you would to serve them. No step runs and nothing is written, so the store may be in use.
It exits with 1 if a task would be held, or if no file has its agent.

Example:
  errand replay agent.ts --store postgres://errand@db.example.com/errand`;

export function replayCommand(): Command {
  return new Command("replay")
    .description("Before a deploy, replay every open task against new code, and list those that would be held")
    .argument("<agents...>", ".ts or .js files that export an agent")
    .option("--store <location>", "SQLite file or postgres:// URL (ERRAND_STORE; default .errand/errand.db)")
    .option("--files <location>", "folder or s3://bucket/prefix for files (ERRAND_FILES; default: with the store)")
    .option("--config <file>", "the server's settings, for its store, its encryptionKey and its limits")
    .option("--skip <agent>", "the id of an agent that no file has, as other servers have it; repeatable", collect)
    .addOption(envFileOption())
    .addHelpText("after", AFTER)
    .action(async (files: string[], flags: ReplayFlags) => {
      const code = await (await import("./replay/run.ts")).replayTasks(files, flags);
      // The agents' modules may keep connections open.
      process.stdout.write("", () => process.exit(code));
    });
}
