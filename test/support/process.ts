import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "./current-test.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");
/** What Node is given to run it. In a process that lives for a second, V8's optimisers cost more than they save. */
export const COMMAND = ["--no-opt", "--liftoff-only", "--min-semi-space-size=32", CLI];

/** For a server's stderr: nothing but the log of what went well. */
export const NO_COMPLAINT = /^(\{"level":"info".*\n)*$/;

/** A folder that is removed when the test ends. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), "errand-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** Starts a program that is killed, if it still runs, when the test ends. */
export function start(command, args, { cwd = undefined, env = {} } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const exited = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  const kill = (signal = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => kill());

  /** Resolves to the match, once stdout has it. */
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output.stdout) && resolve(pattern.exec(output.stdout));
      child.stdout.on("data", look);
      look();
      exited.then(({ stderr }) => reject(new Error(`It ended before printing ${pattern}:\n${stderr}`)), reject);
    });
  return { pid: child.pid, output, exited, kill, printed };
}

/** Runs the built command. */
export function errand(args, options = {}) {
  return start(process.execPath, [...COMMAND, ...args], options);
}

/** Waits for a server's banner, and adds its addresses. */
export async function listening(started) {
  const [banner, url] = await started.printed(/listening on (\S+)\n\n.*?\n\n/s);
  return { ...started, url, grpcAddress: /gRPC +(\S+)/.exec(banner)?.[1] };
}

/** `errand serve` in `cwd`, on free ports unless `args` name others. Its store is the default one in that folder. */
export function serveProcess(files, cwd, { args = [], env = {} } = {}) {
  return listening(errand(["serve", ...[files].flat(), "--port", "0", ...args], { cwd, env }));
}
