// Compiles src/ into a clean dist/, the browser app into dist/ui/, and the large libraries into dist/vendor/.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";

const steps = [["node_modules/typescript/bin/tsc"], ["node_modules/vite/bin/vite.js", "build", "ui"]];
if (!steps.every(([tool]) => existsSync(tool))) {
  // npm leaves them out under --omit=dev, and when it installs a git URL with -g.
  console.error(`Cannot build Errand: its development dependencies are not installed.
In a clone, run "npm install --include=dev". For a global command, then run "npm pack" and install that tarball with -g.`);
  process.exit(1);
}

rmSync("dist", { recursive: true, force: true });
for (const args of steps) {
  // The test runner's NODE_ENV would give the app React's development build.
  const { status } = spawnSync(process.execPath, args, {
    stdio: "inherit",
    env: { ...process.env, NODE_ENV: "production" },
  });
  if (status !== 0) process.exit(status ?? 1);
}
// Imported only now, as they need the tools that were checked above.
const { bundleLibraries } = await import("./vendor.mjs");
const { removeUnreachableDeclarations } = await import("./declarations.mjs");
await bundleLibraries();
removeUnreachableDeclarations();
chmodSync("dist/cli/main.js", 0o755);
