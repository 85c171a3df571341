import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));

export default defineConfig({
  resolve: {
    // Examples and test agents import the package by name, as users do.
    alias: [
      { find: /^errand$/, replacement: source("index.ts") },
      { find: /^errand\/client$/, replacement: source("client/node.ts") },
      { find: /^errand\/testing$/, replacement: source("testing/index.ts") },
    ],
  },
  test: {
    include: ["{src,test,examples}/**/*.test.ts"],
    setupFiles: ["test/support/clean-environment.ts"],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 10 } },
  },
});
