#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { ErrandError } from "../protocol/errors.ts";
import { printable } from "../protocol/printable.ts";
import { cardCommand } from "./card.ts";
import { chatCommand } from "./chat.ts";
import { checkCommand } from "./check.ts";
import { demoCommand } from "./demo.ts";
import { devCommand } from "./dev.ts";
import { EXIT, exitCodeOfError } from "./exit-codes.ts";
import { gatewayCommand } from "./gateway.ts";
import { generateCommand } from "./generate.ts";
import { listenCommand } from "./listen.ts";
import { logoutCommand } from "./logout.ts";
import { mcpCommand } from "./mcp.ts";
import { newCommand } from "./new.ts";
import { pushCommand } from "./push.ts";
import { sendCommand } from "./send.ts";
import { serveCommand } from "./serve.ts";
import { specCommand } from "./spec.ts";
import { storeCommand } from "./store.ts";
import { taskCommand } from "./task.ts";
import { workbenchCommand } from "./workbench.ts";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));

// A command's file only declares it, and imports what does the work when it runs, so that help is quick.
const program = new Command("errand").description(description).version(version).exitOverride();
program.showHelpAfterError("Add --help to see how it is used.");
const commands = [
  // In the order of the help.
  demoCommand(),
  newCommand(),
  devCommand(),
  generateCommand(),
  serveCommand(),
  gatewayCommand(),
  workbenchCommand(),
  sendCommand(),
  chatCommand(),
  taskCommand(),
  pushCommand(),
  listenCommand(),
  mcpCommand(),
  cardCommand(),
  checkCommand(),
  specCommand(),
  storeCommand(),
  logoutCommand(),
];
for (const command of commands) program.addCommand(inheritSettings(command));

function inheritSettings(command: Command): Command {
  command.commands.forEach(inheritSettings);
  return command.copyInheritedSettings(program);
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? EXIT.ok : EXIT.usage);
  if (!(error instanceof ErrandError)) throw error;
  console.error(`error: ${printable(error.message)}`);
  process.exit(exitCodeOfError(error));
}
