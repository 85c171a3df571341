import { spawn } from "node:child_process";
import { join } from "shlex";
import { expect, onTestFinished } from "vitest";
import { COMMAND } from "../../support/process.ts";
import { hasProgram, requires } from "../../support/requires.ts";

/** Starts a program with a stdin that stays open unless there is `input`. */
function launch(command, args, { input = undefined, cwd = undefined, env = {} } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  // It may end without reading its input.
  child.stdin.on("error", () => {});
  if (input !== undefined) child.stdin.end(input);
  const exited = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return {
    child,
    output,
    exited,
    type: (text) => child.stdin.write(text),
    shows: (pattern, stream = "stdout") => expect.poll(() => output[stream]).toMatch(pattern),
  };
}

export function begin(args, options = {}) {
  return launch(process.execPath, [...COMMAND, ...args], options);
}

export function run(args, options = {}) {
  return begin(args, { input: "", ...options }).exited;
}

/** Runs a line in bash, where `errand` is the built command. */
export function shell(context, line, options = {}) {
  requires(context, { name: "bash", present: hasProgram("bash"), install: "Install bash.", platforms: ["linux"] });
  const define = `errand() { ${join([process.execPath, ...COMMAND])} "$@"; }`;
  return launch("bash", ["-o", "pipefail", "-c", `${define}; ${line}`], { input: "", ...options }).exited;
}

/** Runs the command on a pseudo-terminal, whose screen is `stdout`. `after` is more of the shell's line. */
export function onTerminal(context, args, after = "") {
  requires(context, {
    name: "script from util-linux",
    present: process.platform === "linux" && hasProgram("script"),
    install: "On Debian it is in the package bsdutils.",
    platforms: ["linux"],
  });
  const line = `stty cols 200; exec ${join([process.execPath, ...COMMAND, ...args])} ${after}`;
  return launch("script", ["-qefc", line, "/dev/null"], { env: { TERM: "xterm", SHELL: "/bin/sh" } });
}

/** The first command that the output suggests. */
export function suggestion(output) {
  return /^ {2}(errand .*)$/m.exec(output)[1];
}
