import { readFileSync } from "node:fs";
import { Command } from "commander";
import { adminCommand } from "./admin.ts";
import { cardCommand } from "./card.ts";
import { chatCommand } from "./chat.ts";
import { checkCommand } from "./check.ts";
import { demoCommand } from "./demo.ts";
import { devCommand } from "./dev.ts";
import { evalCommand } from "./eval.ts";
import { gatewayCommand } from "./gateway.ts";
import { generateCommand } from "./generate.ts";
import { listenCommand } from "./listen.ts";
import { logoutCommand } from "./logout.ts";
import { mcpCommand } from "./mcp.ts";
import { newCommand } from "./new.ts";
import { pushCommand } from "./push.ts";
import { replayCommand } from "./replay.ts";
import { sendCommand } from "./send.ts";
import { serveCommand } from "./serve.ts";
import { specCommand } from "./spec.ts";
import { storeCommand } from "./store.ts";
import { taskCommand } from "./task.ts";
import { workbenchCommand } from "./workbench.ts";

/**
 * Each command's file only declares the command, and imports its implementation when it runs, so that --help is fast.
 */
export function createProgram(): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("errand").description(description).version(version).exitOverride();
  program.showHelpAfterError("Add --help to see how it is used.");
  const commands = [
    // In the order of the help.
    demoCommand(),
    newCommand(),
    devCommand(),
    generateCommand(),
    serveCommand(),
    replayCommand(),
    evalCommand(),
    adminCommand(),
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
  for (const command of commands) program.addCommand(inheritSettings(command, program));
  return program;
}

function inheritSettings(command: Command, program: Command): Command {
  for (const subcommand of command.commands) inheritSettings(subcommand, program);
  return command.copyInheritedSettings(program);
}
