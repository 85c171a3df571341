// Compiles src/ into a clean dist/, and the browser app into dist/ui/.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
for (const args of [["node_modules/typescript/bin/tsc"], ["node_modules/vite/bin/vite.js", "build", "ui"]]) {
  // The test runner's NODE_ENV would give the app React's development build.
  const { status } = spawnSync(process.execPath, args, {
    stdio: "inherit",
    env: { ...process.env, NODE_ENV: "production" },
  });
  if (status !== 0) process.exit(status ?? 1);
}
chmodSync("dist/cli/main.js", 0o755);
