import { Command } from "commander";
import type { DevFlags } from "./dev/flags.ts";
import { addRegistryFlag, addServerFlags, anonymousOption } from "./server-flags.ts";
import { addWorkbenchPort } from "./workbench.ts";

const AFTER = `
A save that does not load leaves the last good code running. Tasks are in the store, so they go on under the new code.

Example:
  errand dev agent.ts`;

export function devCommand(): Command {
  const command = new Command("dev")
    .description("Serve agents with the workbench beside them, and reload on save")
    .argument("<agents...>", ".ts or .js files that export an agent; the first is also at the root");
  return addWorkbenchPort(addRegistryFlag(addServerFlags(command)))
    .addOption(anonymousOption())
    .addHelpText("after", AFTER)
    .action(async (files: string[], flags: DevFlags) => (await import("./dev/supervisor.ts")).develop(files, flags));
}
