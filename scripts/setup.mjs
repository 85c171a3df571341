// Makes a fresh clone ready to run: installs when the lock file is newer than the last install, then builds.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  // No dependency needs its install script: the native ones come prebuilt.
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts", { stdio: "inherit", shell: true });
  if (status !== 0) process.exit(status ?? 1);
}
await import("./build.mjs");
