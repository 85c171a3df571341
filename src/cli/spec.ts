import { Command } from "commander";
import { invalidOptions } from "../protocol/errors.ts";
import { AGENT_ARGUMENT, addClientFlags, choice, collect } from "./client-flags.ts";
import type { ImportFlags, PublishFlags, RunFlags, ValidateFlags } from "./spec/flags.ts";

const FILE = "an OpenAPI 3.0, 3.1 or 3.2 document, in YAML or JSON";
const ONLY = ["--only <name>", "the operations with this path, operationId or tag; repeatable", collect] as const;
const EXAMPLES = {
  validate: "errand spec validate api.yaml",
  import: "errand spec import localhost:9999 --out api.yaml",
  run: 'errand spec run api.yaml --auth "Bearer $TOKEN" --map https://agent.example.com=http://localhost:9999',
  docs: "errand spec docs api.yaml --out site",
  llm: "errand spec llm api.yaml > llms.txt",
};

export function specCommand(): Command {
  const validate = subcommand("validate", "List a document's faults, each with its line")
    .argument("<file>", FILE)
    .option("--strict", "exit 1 for a warning too")
    .addOption(choice("-o, --output <format>", "what goes to stdout", ["text", "json"]).default("text"))
    .action(async (file: string, flags: ValidateFlags) => {
      process.exitCode = await (await import("./spec/validate.ts")).validate(file, flags);
    });

  const fromCard = subcommand("import", "Make a document from an agent's card")
    .argument("<agent>", AGENT_ARGUMENT)
    .option("--out <file>", "a new file, in JSON if its name ends in .json (default: YAML on stdout)");
  addClientFlags(fromCard).action(async (agent: string, flags: ImportFlags) => {
    process.exitCode = await (await import("./spec/import.ts")).importCard(agent, flags);
  });

  const run = subcommand("run", "Send each A2A example with fresh ids, and check the replies")
    .argument("<file>", FILE)
    .option(...ONLY)
    .option("--map <from=to>", "call the URLs that start with one address at another; repeatable", parseMapping)
    .action(async (file: string, flags: RunFlags) => {
      process.exitCode = await (await import("./spec/run.ts")).run(file, flags);
    });
  // These flags do not apply to `run`: it neither chooses from nor verifies a card, and never retries.
  const unusedFlags = /^--(registry|jwks|allow-partial-signature|retries|transport|a2a-version)$/;
  for (const option of addClientFlags(new Command()).options)
    if (!unusedFlags.test(option.long ?? "")) run.addOption(option);

  const docs = subcommand("docs", "Write a self-contained web page of a document")
    .argument("<file>", FILE)
    .option("--out <path>", "a folder for index.html and llms.txt, or one .html file", "site")
    .option(...ONLY)
    .action(async (file: string, flags: PublishFlags) => {
      process.exitCode = await (await import("./spec/publish.ts")).docs(file, flags);
    });

  const llm = subcommand("llm", "Print a document as compact Markdown")
    .argument("<file>", FILE)
    .option(...ONLY)
    .action(async (file: string, flags: PublishFlags) => {
      process.exitCode = await (await import("./spec/publish.ts")).llm(file, flags);
    });

  const spec = new Command("spec").description("Validate, make, run or publish an OpenAPI document of A2A operations");
  for (const command of [validate, fromCard, run, docs, llm]) spec.addCommand(command);
  return spec.addHelpText("after", `\nExamples:\n  ${Object.values(EXAMPLES).join("\n  ")}`);
}

function subcommand(name: keyof typeof EXAMPLES, description: string): Command {
  return new Command(name).description(description).addHelpText("after", `\nExample:\n  ${EXAMPLES[name]}`);
}

function parseMapping(text: string, earlier: RunFlags["map"] = []): RunFlags["map"] {
  const [, from = "", to = ""] = /^(https?:\/\/.+?)=(https?:\/\/.+)$/i.exec(text.trim()) ?? [];
  if (URL.canParse(from) && URL.canParse(to)) return [...earlier, [from, to]];
  throw invalidOptions("--map takes two URLs, as in https://agent.example.com=http://localhost:9999.");
}
