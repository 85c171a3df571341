import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatCommand } from "../../../src/cli/chat.ts";
import { listenCommand } from "../../../src/cli/listen.ts";
import { newCommand } from "../../../src/cli/new.ts";
import { pushCommand } from "../../../src/cli/push.ts";
import { sendCommand } from "../../../src/cli/send.ts";
import { taskCommand } from "../../../src/cli/task.ts";
import { recordModules } from "../../support/modules.ts";
import { ROOT } from "../../support/process.ts";
import { served } from "./agents.ts";
import { run } from "./command.ts";

async function modulesOf(...args) {
  const { env, loaded } = recordModules();
  const { code } = await run(args, { env });
  expect(code).toBe(0);
  return loaded();
}

const HEAVY =
  /^dist\/(server|operator|service|features|scheduler|engine|store|demo|vendor)\/|grpc|protobuf|hono|sqlite|jiti/;
const heavy = (modules) => modules.filter((path) => HEAVY.test(path));

test("--help loads no server, no client and no other package", async () => {
  const modules = await modulesOf("--help");
  expect(modules).toContain("dist/cli/send.js");
  expect(heavy(modules)).toEqual([]);
  expect(modules.filter((path) => /^dist\/client\/|node_modules\/(?!commander)/.test(path))).toEqual([]);
});

test("send loads no more of the server or the store than that, and gRPC only to speak it", async () => {
  const { url } = await served(() => "Done");
  expect(heavy(await modulesOf("send", url, "hi"))).toEqual([]);
  const overGrpc = heavy(await modulesOf("send", url, "hi", "--transport", "grpc"));
  expect(overGrpc).toContain("dist/client/node/grpc.js");
  expect(overGrpc.filter((path) => !/grpc|protobuf/.test(path))).toEqual([]);
});

const COMMANDS = [
  sendCommand(),
  chatCommand(),
  newCommand(),
  listenCommand(),
  ...taskCommand().commands,
  ...pushCommand().commands,
];

test.each(COMMANDS.map((command) => [command.name(), command]))(
  "%s has an example in its help, and all its flags in the manual",
  (name, command) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples?:\n {2}errand (task |push )?${name} `));
    const manual = readFileSync(join(ROOT, "docs/reference/cli.md"), "utf8");
    expect(command.options.map(({ long }) => long).filter((flag) => !manual.includes(flag))).toEqual([]);
  },
);
