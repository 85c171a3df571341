/** A reader's terminal, for the manual's `sh` blocks. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { folder } from "../cli/folder.ts";
import { COMMAND, ROOT, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";

/** One bash process, so `cd`, `&` and `$!` work as they do for a reader. Its servers take free ports. */
export function terminal(context, cwd, env) {
  for (const name of ["bash", "tar", "curl"])
    requires(context, { name, present: hasProgram(name), install: `Install ${name}.` });
  const shell = spawn("bash", ["-e"], {
    cwd,
    detached: true,
    env: { ...process.env, PORT: "0", NO_COLOR: "1", ...env },
  });
  let [screen, hasEnded, count] = ["", false, 0];
  for (const stream of [shell.stdout, shell.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      screen += text;
    });
  shell.on("exit", () => {
    hasEnded = true;
  });
  let isClosed = false;
  const closed = once(shell, "close").then(() => {
    isClosed = true;
  });
  /** Signals the shell and all that it started. */
  async function stop(signal) {
    try {
      if (!isClosed) process.kill(-shell.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
    shell.stdin.destroy();
    await closed;
  }
  onTestFinished(() => stop("SIGKILL"));

  async function shows(pattern) {
    await expect.poll(() => hasEnded || pattern.test(screen), { timeout: 120_000, interval: 30 }).toBe(true);
    expect(screen).toMatch(pattern);
    return pattern.exec(screen);
  }
  const type = (commands) => void shell.stdin.write(`{\n${commands}\n} </dev/null 2>&1\n`);
  return {
    type,
    shows,
    stop,
    screen: () => screen,
    /** Resolves to what the commands printed. A command that fails ends the shell, and so fails the test. */
    async run(commands) {
      const [from, mark] = [screen.length, `done-${++count}.`];
      type(`${commands}\necho ${mark}`);
      const { index } = await shows(new RegExp(mark));
      return screen.slice(from, index);
    },
    /** Waits for a server's banner, and resolves to its host and port. */
    address: async () => (await shows(/listening on http:\/\/(\S+)\n/))[1],
  };
}

function onPath(name, script) {
  const bin = folder({ [name]: `#!/bin/bash -e\n${script}\n` });
  chmodSync(join(bin, name), 0o755);
  return { PATH: bin + delimiter + process.env.PATH, TEST_BIN: bin, TEST_PATH: process.env.PATH, TEST_ROOT: ROOT };
}

/** The variables of a terminal in which `errand` is this checkout's build. */
export const withErrand = () =>
  onPath("errand", `exec "${process.execPath}" ${COMMAND.map((word) => `"${word}"`).join(" ")} "$@"`);

/** Only `npm install` is replaced: it unpacks Errand's real tarball, and links other packages from this checkout. */
const NPM = `[ "$1" = install ] || PATH="$TEST_PATH" exec npm "$@"
unpack() {
  mkdir -p "$2/errand"
  tar -xzf "$1" --strip-components=1 -C "$2/errand"
  chmod +x "$2/errand/dist/cli/main.js"
  ln -s "$2/errand/dist/cli/main.js" "$3/errand"
}
if [ "$2" = -g ]; then
  modules="$TEST_BIN/node_modules"
  unpack "$4" "$modules" "$TEST_BIN"
else
  modules="$PWD/node_modules"
  mkdir -p "$modules/.bin"
  ln -s "$TEST_ROOT/node_modules/.bin/vitest" "$modules/.bin/"
  [ ! -d vendor ] || unpack vendor/*.tgz "$modules" "$modules/.bin"
fi
ln -s "$TEST_ROOT"/node_modules/* "$modules/"`;

/** A built clone, and the variables of a machine that has no `errand` yet and needs no registry. */
export function freshMachine() {
  const clone = tempDir();
  const published = new Set(manifest.files.map((pattern) => pattern.replace(/\/.*/, "")));
  for (const name of [...published, "README.md"]) cpSync(join(ROOT, name), join(clone, name), { recursive: true });
  // The other scripts build, which needs the sources.
  writeFileSync(
    join(clone, "package.json"),
    JSON.stringify({ ...manifest, scripts: { start: manifest.scripts.start } }),
  );
  const env = { ...onPath("npm", NPM), npm_config_offline: "true", npm_config_update_notifier: "false" };
  return { clone, env };
}

/** The manual names the tarball of the release, and a checkout may have another version. */
export const withOwnTarball = (commands) => commands.replace(/errand-[\d.]+\.tgz/, `errand-${manifest.version}.tgz`);
