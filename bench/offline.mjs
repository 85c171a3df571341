import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

/**
 * Restate's server asks api.github.com for its latest release at every start, and has no setting against that.
 * So this runs the benchmark again in a Linux network namespace that has only loopback, and exits with its status.
 * It returns only where there is no network already, as in that namespace.
 */
export function leaveNetwork() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.every(({ internal }) => internal)) return;

  const asUser = process.getuid?.() === 0 ? [] : ["--map-current-user", "--keep-caps"];
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';
  const isolated = (command, options) =>
    spawnSync("unshare", [...asUser, "--net", "sh", "-c", script, "sh", ...command], options);

  const trial = isolated(["true"], { encoding: "utf8" });
  if (trial.status !== 0) {
    console.error(`Cannot make a network namespace for Restate: ${trial.error?.message ?? trial.stderr.trim()}
That needs Linux, with unshare and ip. Without it, Restate's server asks api.github.com for its latest release.
Add --online to allow that.`);
    process.exit(2);
  }
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  process.exit(isolated(command, { stdio: "inherit" }).status ?? 1);
}
