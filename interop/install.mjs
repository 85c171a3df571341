// Installs a framework into a folder of its own, outside the checkout, and gives the command that runs its peer.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const CACHE = process.env.INTEROP_CACHE ?? join(homedir(), ".cache", "errand", "interop");
const source = (name) => new URL(`peers/${name}`, import.meta.url);

function run(command, args, cwd) {
  const { status, stderr, error } = spawnSync(command, args, { cwd, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed: ${error?.message ?? stderr.slice(-500)}`);
}

/** Calls `install` unless the folder already has these packages. */
function once(id, packages, install) {
  const dir = join(CACHE, id);
  const stamp = join(dir, "installed.txt");
  mkdirSync(dir, { recursive: true });
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === packages.join("\n")) return dir;
  console.error(`Installing ${packages.join(" ")} into ${dir}`);
  install(dir);
  writeFileSync(stamp, packages.join("\n"));
  return dir;
}

function withNpm(id, packages) {
  return once(id, packages, (dir) => {
    writeFileSync(join(dir, "package.json"), '{ "private": true, "type": "module" }');
    run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", ...packages], dir);
  });
}

function nodeOf({ node = 20 }) {
  if (Number.parseInt(process.versions.node, 10) >= node) return process.execPath;
  if (process.env.TEST_NODE_24) return process.env.TEST_NODE_24;
  throw new Error(`It needs Node ${node} or later. Run this with one, or name its program in TEST_NODE_24.`);
}

function pythonOf({ id, packages }) {
  if (process.env.INTEROP_PYTHON) return process.env.INTEROP_PYTHON;
  const dir = once(id, packages, (dir) => {
    run("python3", ["-m", "venv", "."], dir);
    run(join(dir, "bin", "pip"), ["install", ...packages], dir);
  });
  return join(dir, "bin", "python");
}

export function install(peer) {
  if (peer.python) return { command: pythonOf(peer), args: ["-c", readFileSync(source(`${peer.id}.py`), "utf8")] };
  const command = nodeOf(peer);
  const cwd = withNpm(peer.id, peer.packages);
  // A module finds its packages from its own folder.
  for (const name of [`${peer.id}.mjs`, "peer.mjs"]) copyFileSync(source(name), join(cwd, name));
  return { command, args: [`${peer.id}.mjs`], cwd };
}
