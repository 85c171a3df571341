import { Command } from "commander";
import { parsePort } from "../net/ports.ts";
import { addTlsFlags, type TlsFlags } from "./client-flags.ts";
import { tlsOf } from "./connect-options.ts";

const AFTER = `
It listens on this machine only, and the link that it prints holds the token that lets you in.

Example:
  errand workbench api.yaml`;

export function workbenchCommand(): Command {
  const command = new Command("workbench")
    .description("Debug any A2A agent in the browser")
    .argument("[file]", "an OpenAPI document whose A2A operations to show and edit")
    .option("--port <number>", "0 for a free one (default 3000, if it is free)", (text) => parsePort(text, "--port"))
    .option("--no-open", "only print the link");
  return addTlsFlags(command)
    .addHelpText("after", AFTER)
    .action(async (file: string | undefined, flags: TlsFlags & { port?: number; open: boolean }) => {
      const { startWorkbench } = await import("./start-workbench.ts");
      const workbench = await startWorkbench({ file, port: flags.port, tls: await tlsOf(flags) });
      console.log(workbenchLine(workbench));
      if (!flags.open || !process.stdout.isTTY) return;
      const { default: open } = await import("open");
      // Ignore a failure: on a machine with no browser, the link has been printed.
      await open(workbench.launchLink).catch(() => {});
    });
}

/** For the commands that start a server and the workbench beside it. */
export function addWorkbenchPort(command: Command): Command {
  return command.option("--workbench-port <number>", "0 for a free one (default 3000, if it is free)", (text) =>
    parsePort(text, "--workbench-port"),
  );
}

export function workbenchLine({ link }: { link: string }): string {
  return `Open the workbench:\n\n  ${link}\n`;
}
