import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(new URL(path, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The peers have a lock file of their own, so that only those who run the benchmark wait for them. */
export function installPeers() {
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  const { status } = spawnSync("npm ci --ignore-scripts --no-audit --no-fund", {
    cwd: import.meta.dirname,
    // npm writes to stderr here, which leaves stdout to the report.
    stdio: ["ignore", process.stderr, process.stderr],
    shell: true,
  });
  if (status !== 0) process.exit(status ?? 1);
}
