import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { findPostgres, INSTALL_POSTGRES } from "./scripts/postgres.mjs";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const ONLY_POSTGRES = ["src/store/postgres/*.test.ts", "test/cluster/*.test.ts"];
const BOTH_STORES = [
  "src/store/store.test.ts",
  "src/runtime/{intake,run}/**/*.test.ts",
  "test/trust/{credentials,policy,push-configs,push-delivery}.test.ts",
  // The other delegation tests read their parent's store as a file.
  "test/delegation/{local,remote-peers,remote-bad-input}.test.ts",
];

// Under CI=true a missing server fails the run, so that a green run there has tested everything.
const hasPostgres = process.env.TEST_DATABASE_URL || findPostgres() || process.env.CI === "true";
if (!hasPostgres) console.warn(`Skipped: the tests on PostgreSQL, which is not installed. ${INSTALL_POSTGRES}`);

const postgres = {
  extends: true as const,
  resolve: { alias: [{ find: "./memory-store.ts", replacement: here("test/support/stores.ts") }] },
  test: {
    name: "postgres",
    include: [...BOTH_STORES, ...ONLY_POSTGRES],
    globalSetup: ["test/support/postgres-setup.ts"],
  },
};

export default defineConfig({
  resolve: {
    // Examples and test agents import the package by name, as users do.
    alias: [
      { find: /^errand$/, replacement: here("src/index.ts") },
      { find: /^errand\/client$/, replacement: here("src/client/node.ts") },
      { find: /^errand\/testing$/, replacement: here("src/testing/index.ts") },
      { find: /^errand\/integrations$/, replacement: here("src/integrations/index.ts") },
    ],
  },
  test: {
    setupFiles: ["test/support/clean-environment.ts"],
    // Most tests wait on processes and sockets, so the default of one less than the cores leaves them idle.
    maxWorkers: "100%",
    testTimeout: 30_000,
    hookTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 10 } },
    projects: [
      { extends: true, test: { name: "main", include: ["{src,test,examples}/**/*.test.ts"], exclude: ONLY_POSTGRES } },
      ...(hasPostgres ? [postgres] : []),
    ],
  },
});
