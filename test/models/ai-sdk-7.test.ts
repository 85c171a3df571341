import { join } from "node:path";
import { expect, test } from "vitest";
import { newerNode } from "../support/newer-node.ts";
import { ROOT, start } from "../support/process.ts";

test.for([["test/models/ai-sdk.test.ts"], ["test/models/steering.test.ts", "--testNamePattern=AI SDK"]])(
  "%s passes on ai 7 too",
  { timeout: 240_000 },
  async (tests, context) => {
    const args = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--project=sqlite-*", ...tests];
    const { code, stdout, stderr } = await start(newerNode(context), args, {
      cwd: ROOT,
      env: { TEST_AI: "7", NO_COLOR: "1" },
    }).exited;
    expect([code, stdout], stderr).toEqual([0, expect.stringMatching(/Tests +\d+ passed/)]);
  },
);
