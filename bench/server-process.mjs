import { fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./scratch.mjs";

/** Runs `servers/<name>.mjs` in a new process and an empty folder for as long as `use` takes. */
export async function withServer(name, use, env = {}) {
  const folder = scratchFolder();
  // The log is part of the work, so it is on, and goes to a file.
  const log = join(folder.path, "server.log");
  const output = openSync(log, "w");
  const child = fork(new URL(`servers/${name}.mjs`, import.meta.url), {
    cwd: folder.path,
    // Nothing is inherited, so that a HOST or an ERRAND_STORE in the user's shell cannot change what is measured.
    env: { NODE_ENV: "production", ...env },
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
  const memory = () => {
    child.send("memory");
    return nextMessage();
  };
  try {
    return await use({ ...(await nextMessage()), memory, kill: () => child.kill("SIGKILL") });
  } finally {
    child.kill("SIGKILL");
    await exited;
    folder.remove();
  }
}
