import { Command } from "commander";

export function newCommand(): Command {
  return new Command("new")
    .description("Start a TypeScript project with an agent and its test")
    .argument("<dir>", "a folder that is empty or does not exist yet")
    .addHelpText("after", "\nExample:\n  errand new refunds && cd refunds && npm install && npm test")
    .action(async (dir: string) => {
      console.log(await (await import("./project/create.ts")).createProject(dir));
    });
}
