import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { SkipReporter } from "./test/support/skip-reporter.ts";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const ONLY_POSTGRES = ["test/cluster/*.test.ts"];
const BOTH_STORES = [
  "src/store/store.test.ts",
  "src/{service/intake,engine/run,engine/operations}/*.test.ts",
  "src/engine/runner.test.ts",
  "test/delegation/!(remote-peers|remote-bad-input).test.ts",
  "test/{trust,waiting,files,guarantees,right,telemetry,operator,formats}/*.test.ts",
  "test/crash/trust.test.ts",
  "test/models/*crash.test.ts",
  "test/console/journey.test.ts",
  "test/gateway/{forwarding,policy,upstreams}.test.ts",
];

/** `npm test` runs these: every unit test, and a little of each part through real sockets, processes and Chromium. */
const QUICK = [
  "{src,examples}/**/*.test.ts",
  "test/bindings/!(streams).test.ts",
  "test/{executor,receiver,support}/*.test.ts",
  "test/{chaos-checker,official-sdk}.test.ts",
  "test/client/{discovery,operations,options,grpc,files,tap}.test.ts",
  "test/delegation/{local,schema}.test.ts",
  "test/eval/{case-file,test-case}.test.ts",
  "test/files/leaks.test.ts",
  "test/formats/{formats,replays}.test.ts",
  "test/gateway/{file,operator}.test.ts",
  "test/manual/{pages,coverage}.test.ts",
  "test/mcp/bridge.test.ts",
  "test/models/operator-view.test.ts",
  "test/openapi/{patch,saved-calls}.test.ts",
  "test/operator/{actions,audit,finding,search,secrets,steps}.test.ts",
  "test/right/{answers,misuse,resume}.test.ts",
  "test/serving/{access,adapters,card,mounting}.test.ts",
  "test/trust/{allowances,content,credentials,policy}.test.ts",
  "test/waiting/{corrections,open-questions,schedules,slot-order}.test.ts",
  "test/console/journey.test.ts",
];
const QUICK_ON_POSTGRES = ["src/store/store.test.ts", "src/engine/run/run.test.ts"];

/** The other files share their worker's modules and globals, as loading those anew costs a second a file. */
const ISOLATED = [
  "test/bindings/memory.test.ts",
  "test/client/resources.test.ts",
  "test/manual/authoring-models.test.ts",
];
const SLOW = /test\/(cluster|crash|cli|guarantees|waiting|files)\/|test\/(delegation|models)\/.*crash/;

/** Ends the run on short files, so that no core is idle meanwhile. A project stays together, to keep its workers. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const projects = this.ctx.projects.map(({ name }) => name);
    const rank = ({ project, moduleId }: TestSpecification): number =>
      projects.indexOf(project.name) * 2 + (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

// Node reads these certificates at each start, which can cost 0.2 s a process. Only npm needs them, in one test.
// This file is read once for each project.
process.env.NPM_EXTRA_CA_CERTS ??= process.env.NODE_EXTRA_CA_CERTS ?? "";
delete process.env.NODE_EXTRA_CA_CERTS;

const onSqlite = (name: string, include: string[], exclude: string[]) => ({
  extends: true as const,
  test: { name, include, exclude: [...exclude, ...ONLY_POSTGRES, ...ISOLATED] },
});
const onPostgres = (name: string, include: string[], exclude: string[]) => ({
  extends: true as const,
  resolve: { alias: [{ find: "./memory-store.ts", replacement: here("test/support/stores.ts") }] },
  test: {
    name,
    include,
    exclude,
    globalSetup: ["test/support/postgres-setup.ts"],
    setupFiles: ["test/support/requires-postgres.ts"],
  },
});

/** ai 7 and its providers are installed under other names. */
const AI_7 = [
  { find: /^ai$/, replacement: "ai-7" },
  { find: /^@ai-sdk\/(openai|anthropic)$/, replacement: "ai-7-$1" },
];

/** A thread cannot load TypeScript, so the store's threads are the built ones. */
const builtThreads: Plugin = {
  name: "built-threads",
  transform(code, id) {
    const [, folder] = /\/src\/(store\/\w+)\/(writer|heartbeat)\.ts$/.exec(id) ?? [];
    return folder && code.replace(/\.\/(\w+-thread\.js)/, `../../../dist/${folder}/$1`);
  },
};

export default defineConfig({
  plugins: [builtThreads],
  resolve: {
    // Examples and test agents import the package by name, as users do.
    alias: [
      ...(process.env.TEST_AI === "7" ? AI_7 : []),
      { find: /^errand$/, replacement: here("src/index.ts") },
      { find: /^errand\/client$/, replacement: here("src/client/node.ts") },
      { find: /^errand\/testing$/, replacement: here("src/testing/index.ts") },
      {
        find: /^errand\/(ai-sdk|ai-sdk\/chat|openai-agents|langgraph)$/,
        replacement: here("src/integrations/$1/index.ts"),
      },
      { find: /^errand\/integrations$/, replacement: here("src/integrations/index.ts") },
    ],
  },
  test: {
    setupFiles: ["test/support/clean-environment.ts"],
    // Many tests wait on processes and sockets. More than six workers would use up PostgreSQL's connections.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    reporters: ["default", new SkipReporter()],
    sequence: { sequencer: SlowFirst },
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    testTimeout: 60_000,
    hookTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 10 } },
    projects: [
      { extends: true, test: { name: "sqlite-isolated", include: ISOLATED, isolate: true } },
      onPostgres("postgres-slow", [...BOTH_STORES, ...ONLY_POSTGRES], QUICK_ON_POSTGRES),
      onSqlite("sqlite-slow", ["test/**/*.test.ts"], QUICK),
      onPostgres("postgres-quick", QUICK_ON_POSTGRES, []),
      onSqlite("sqlite-quick", QUICK, []),
    ],
  },
});
