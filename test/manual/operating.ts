/** Runs the examples of the pages on calling and operating agents. */
import { expect } from "vitest";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { folder } from "../cli/folder.ts";
import { COMMAND, listening, start } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { serveForTest } from "../support/server.ts";

/** An address that only stands for the reader's own. A public URL is written into a card, and never called. */
const PLACEHOLDER = /(?<!PUBLIC_URL=https:\/\/agents\.)example\.com|(:|port:? )(999\d|8080|8001|4318)\b/;

/** An example with the test's own addresses. It throws if one is left, so that no test calls anybody else's server. */
export function swapped(text, swaps = {}) {
  let result = text;
  for (const [from, to] of Object.entries(swaps)) result = result.replaceAll(from, () => to);
  if (PLACEHOLDER.test(result)) throw new Error(`This example still has a placeholder address:\n${result}`);
  return result;
}

export function requiresPrograms(context, ...names) {
  for (const name of names)
    requires(context, { name, present: hasProgram(name), install: `Run: apt-get install ${name}` });
}

/** A reader's shell, in a folder with these files. What an example exports before it runs `errand` stays set. */
export function terminal({ files = {}, env = {}, swaps = {} } = {}) {
  const cwd = folder({ ...files, exported: "" });
  const command = [process.execPath, ...COMMAND].map((word) => `'${word}'`).join(" ");
  const bash = (text, more, exec = "") => {
    const prelude = `source exported; errand() { export -p > '${cwd}/exported'; ${exec} ${command} "$@"; }`;
    const script = `${prelude}\n${swapped(text, { ...swaps, ...more })}`;
    return start("bash", ["-euo", "pipefail", "-c", script], { cwd, env: { PORT: "0", GRPC_PORT: "off", ...env } });
  };
  /** For an example whose last command keeps running. That command replaces the shell, so a kill reaches it. */
  const launch = (text, more = {}) => bash(text.replace(/ &\n$/, "\n"), more, "exec");
  const finished = async ({ exited }) => {
    const { code, stdout, stderr } = await exited;
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return {
    cwd,
    launch,
    begin: (text, more = {}) => bash(text, more),
    /** Resolves to stdout, once every command has succeeded. */
    run: (text, more = {}) => finished(bash(text, more)),
    variable: (name) => finished(bash(`printf %s "$${name}"`, {})),
    async serve(text, more = {}) {
      const server = await listening(launch(text, { "--console-port 9996": "--console-port 0", ...more }));
      return { ...server, consoleUrl: /Console +(\S+)/.exec(server.output.stdout)?.[1] };
    },
  };
}

const AsyncFunction = (async () => {}).constructor;

const ENTRY_POINTS = {
  errand: () => import("errand"),
  "errand/client": () => import("errand/client"),
  "errand/integrations": () => import("errand/integrations"),
};

/** Runs a fragment of a program with these free names. It resolves to its default export, or the expression `result`. */
export async function evaluate(text, names = {}, result = "undefined") {
  const body = text
    .replaceAll(/^import (\{.*\}) from (".*");$/gm, "const $1 = await ENTRY_POINTS[$2]();")
    .replace("export default", "return");
  const scope = { ENTRY_POINTS, ...names };
  return AsyncFunction(...Object.keys(scope), `${body}\nreturn ${result};`)(...Object.values(scope));
}

export const DEMO_AUTH = `Bearer ${DEMO_TOKEN}`;

/** The agents of `errand demo`, with its token and its right to call loopback. */
export const serveDemo = () =>
  serveForTest(DEMO_AGENTS, { tokens: { default: DEMO_TOKEN }, allowOutbound: ["127.0.0.1"] });

export const hostOf = ({ url }) => new URL(url).host;
