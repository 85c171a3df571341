import { Command, Option } from "commander";
import { addConnectionFlags, collect, countFlag } from "./client-flags.ts";
import { envFileOption } from "./env-file.ts";
import type { EvalFlags } from "./eval/flags.ts";

const AFTER = `
Model calls are replayed if the cases have recordings, and are otherwise live. Tools and other steps always run.
It exits with 1 on a regression, and with 2 on a mistake in the cases' file.

Examples:
  errand eval cases.yaml --record --save-baseline
  errand eval cases.yaml --replay --junit junit.xml
  errand eval cases.yaml --agent https://agent.example.com --repeat 10`;

export function evalCommand(): Command {
  const command = new Command("eval")
    .description("Run a file of cases against an agent or a chain, and compare the results with a baseline")
    .argument("<cases>", "YAML or JSON file")
    .option("--agent <file or url>", "in place of the file's agent; repeat it for the files of a chain", collect)
    .option("--only <text>", "run the cases that have this in their name; repeatable", collect)
    .option("--repeat <count>", "run each case this many times", countFlag("--repeat", 1))
    .option("--concurrency <count>", "runs at the same time (default 1)", countFlag("--concurrency", 1))
    .addOption(new Option("--record", "call the models, and save their answers").conflicts(["replay", "live"]))
    .addOption(new Option("--replay", "never call a model, even if nothing is recorded").conflicts("live"))
    .option("--live", "call the models, and leave the recordings as they are")
    .option("--baseline <file>", "compare with this (default: <cases>.baseline.json, if it exists)")
    .option("--save-baseline", "save the results as the baseline")
    .option("--junit <file>", "write a JUnit XML report")
    .addOption(envFileOption());
  return addConnectionFlags(command)
    .addHelpText("after", AFTER)
    .action(async (file: string, flags: EvalFlags) => {
      const code = await (await import("./eval/run.ts")).runEval(file, flags);
      // The agents' modules may keep connections open.
      process.stdout.write("", () => process.exit(code));
    });
}
