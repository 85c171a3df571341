import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, start, tempDir } from "./support/process.ts";

test("without PostgreSQL, its tests are counted as skipped, with the way to install it", async () => {
  const dir = tempDir();
  // Debian keeps the server's programs off the PATH, so that folder is hidden too.
  writeFileSync(join(dir, "hide.cjs"), HIDE_DEBIANS);
  const env = {
    CI: "",
    NO_COLOR: "1",
    PATH: dir,
    TEST_DATABASE_URL: "",
    NODE_OPTIONS: `--require ${join(dir, "hide.cjs")}`,
  };
  const args = ["node_modules/vitest/vitest.mjs", "run", "--project", "postgres-quick", "src/store/store.test.ts"];
  const { code, stdout } = await start(process.execPath, args, { cwd: ROOT, env }).exited;
  const [, total] = /Tests +(\d+) skipped \(\1\)/.exec(stdout) ?? [];
  expect(stdout).toContain(`Skipped ${total} tests: PostgreSQL is not installed. Run: apt-get install postgresql`);
  expect(code).toBe(0);
});

const HIDE_DEBIANS = `
  const fs = require("node:fs");
  const { existsSync } = fs;
  fs.existsSync = (path) => !String(path).startsWith("/usr/lib/postgresql") && existsSync(path);
  require("node:module").syncBuiltinESMExports();`;
