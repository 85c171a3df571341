import { Command, Option } from "commander";
import { TEMPLATES } from "./project/templates.ts";

export function newCommand(): Command {
  return new Command("new")
    .description("Start a TypeScript project with an agent and its test")
    .argument("<dir>", "a folder that is empty or does not exist yet")
    .addOption(
      new Option("--template <kind>", "steps that you write, or a tool loop on a model framework")
        .choices(Object.keys(TEMPLATES))
        .default("steps"),
    )
    .addHelpText("after", "\nExample:\n  errand new refunds && cd refunds && npm install && npm test")
    .action(async (dir: string, { template }: { template: keyof typeof TEMPLATES }) => {
      console.log(await (await import("./project/create.ts")).createProject(dir, template));
    });
}
