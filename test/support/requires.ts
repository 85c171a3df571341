import { spawnSync } from "node:child_process";

/** Whether a program of this name or path can be started. */
export function hasProgram(command) {
  return spawnSync(command, ["--version"], { stdio: "ignore" }).error === undefined;
}

/**
 * Call it first in a test that needs something which `npm install` does not bring. Without it the test is skipped,
 * and the run's summary says how to get it. Under CI=true it fails instead, so that a green run there has tested everything.
 * `platforms` lists where the thing exists at all; elsewhere CI skips too.
 */
export function requires({ skip }, { name, present, install, platforms = undefined }) {
  if (present) return;
  const missing = `${name} is not installed. ${install}`;
  if (process.env.CI === "true" && (platforms?.includes(process.platform) ?? true)) throw new Error(missing);
  skip(missing);
}
