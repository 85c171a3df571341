import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bytesWritten } from "./processes.mjs";
import { scratchFolder } from "./scratch.mjs";

export const COMMAND = join(import.meta.dirname, "../dist/cli/main.js");

/** One for the whole run, as its stores are copied and shared. */
export const KEY = randomBytes(32).toString("hex");

/** Runs `servers/<name>.mjs` in a new process and an empty folder for as long as `use` takes. */
export async function withServer(name, use, env = {}, execPath = process.execPath) {
  const folder = scratchFolder();
  // The log is part of the work, so it is on, and goes to a file.
  const log = join(folder.path, "server.log");
  const output = openSync(log, "w");
  const child = fork(new URL(`servers/${name}.mjs`, import.meta.url), {
    cwd: folder.path,
    // Nothing is inherited, so that a HOST or an ERRAND_STORE in the user's shell cannot change what is measured.
    env: { NODE_ENV: "production", ERRAND_ENCRYPTION_KEY: KEY, ...env },
    execPath,
    execArgv: ["--expose-gc"],
    stdio: ["ignore", output, output, "ipc"],
  });
  closeSync(output);
  const lastWords = () => readFileSync(log, "utf8").slice(-2000);
  const exited = once(child, "exit");
  const nextMessage = () =>
    Promise.race([
      once(child, "message").then(([message]) => message),
      exited.then(([code, signal]) =>
        Promise.reject(new Error(`The ${name} server ended with ${signal ?? code}:\n${lastWords()}`)),
      ),
    ]);
  const ask = (question) => () => {
    child.send(question);
    return nextMessage();
  };
  try {
    return await use({
      ...(await nextMessage()),
      memory: ask("memory"),
      cpuMs: ask("cpuMs"),
      startProfile: ask("startProfile"),
      stopProfile: ask("stopProfile"),
      close: ask("close"),
      bytesWritten: () => bytesWritten(child.pid),
      kill: () => child.kill("SIGKILL"),
    });
  } finally {
    child.kill("SIGKILL");
    await exited;
    folder.remove();
  }
}

/** The same for several at once, each given as `{ server, env }`, or as `{ start }` with a function like `withRestate`. */
export function withServers([first, ...rest], use) {
  if (!first) return use([]);
  const withRest = (one) => withServers(rest, (others) => use([one, ...others]));
  return first.start ? first.start(withRest) : withServer(first.server, withRest, first.env);
}

/** How long `work` takes, and what the server and its `database`, if it has one, spend meanwhile. */
export async function costOf(server, work) {
  const databaseCpuMs = () => server.database?.cpuMs() ?? 0;
  const before = { cpuMs: await server.cpuMs(), bytes: server.bytesWritten(), databaseCpuMs: databaseCpuMs() };
  const start = performance.now();
  const result = await work();
  const ms = performance.now() - start;
  return {
    result,
    ms,
    cpuMs: (await server.cpuMs()) - before.cpuMs,
    bytes: server.bytesWritten() - before.bytes,
    databaseCpuMs: databaseCpuMs() - before.databaseCpuMs,
  };
}
