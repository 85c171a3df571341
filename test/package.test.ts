import { execSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectFiles } from "../src/cli/project/files.ts";
import { describeAgent } from "../src/generator/description.ts";
import { serverFiles } from "../src/generator/files.ts";
import { ROOT, start, tempDir } from "./support/process.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const manifest = JSON.parse(read("package.json"));

test.each([
  [
    "errand",
    [
      "A2AError",
      "CardError",
      "ConnectionError",
      "DelegationError",
      "ErrandError",
      "Failed",
      "Refused",
      "Rejected",
      "TimeoutError",
      "connect",
      "createPushReceiver",
      "defineAgent",
      "serve",
      "withEnvironment",
    ],
  ],
  ["errand/client", ["A2AError", "CardError", "ConnectionError", "ErrandError", "TimeoutError", "connect"]],
  ["errand/testing", ["testAgent"]],
  ["errand/integrations", ["fromExecutor", "fromHttpHandler", "mcpTools", "serveGateway", "serveMcp"]],
  ["errand/ai-sdk", ["agentTool", "durable", "fromAiSdk", "idempotencyKeyOf", "scriptedModel", "taskTool"]],
  ["errand/ai-sdk/chat", ["a2aChatTransport"]],
  ["errand/openai-agents", ["fromOpenAiAgent"]],
  ["errand/langgraph", ["fromLangGraph"]],
])("%s exports exactly what every later release must keep", async (entry, names) => {
  const script = `console.log(JSON.stringify(Object.keys(await import("${entry}"))))`;
  const { stdout } = await start(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT }).exited;
  expect(JSON.parse(stdout)).toEqual(names);
});

test("there is no other entry point", () => {
  expect(Object.keys(manifest.exports)).toEqual([
    ".",
    "./client",
    "./testing",
    "./integrations",
    "./ai-sdk",
    "./ai-sdk/chat",
    "./openai-agents",
    "./langgraph",
    "./package.json",
  ]);
});

test("the package holds its entry points and its licence, and no source, test or store", () => {
  // On a copy with no scripts: npm 10 runs `prepare` despite --ignore-scripts, which would empty dist/ under other tests.
  const cwd = tempDir();
  const filter = (path) => !/[\\/](node_modules|\.git)$/.test(path);
  for (const name of readdirSync(ROOT)) cpSync(join(ROOT, name), join(cwd, name), { recursive: true, filter });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  // What someone who has tried the examples in a clone may have left beside them.
  const left = [".env", "key.json", "gateway.db", ".errand/errand.db"].map((name) => `examples/${name}`);
  mkdirSync(join(cwd, "examples/.errand"), { recursive: true });
  for (const path of left) writeFileSync(join(cwd, path), "secret");
  const [{ files }] = JSON.parse(execSync("npm pack --dry-run --ignore-scripts --json --offline", { cwd }).toString());
  const paths = files.map(({ path }) => path);

  const notices = ["dist/ui/licenses.md", "dist/vendor/licenses.md"];
  const entries = JSON.stringify([manifest.bin, manifest.exports]).match(/dist\/[^"]+/g);
  expect(paths).toEqual(
    expect.arrayContaining([...entries, "LICENSE", "CHANGELOG.md", "dist/ui/index.html", ...notices]),
  );
  const expected =
    /^(dist\/.*(?<!\.test)\.(js|d\.ts)|dist\/vendor\/licenses\.md|(dist\/ui|docs|examples)\/.*|LICENSE|llms\.txt|(README|CHANGELOG)\.md|package\.json)$/;
  expect(paths.filter((path) => !expected.test(path) || left.includes(path))).toEqual([]);
  expect(paths).toEqual(expect.arrayContaining(["llms.txt", ...read("llms.txt").match(/(?<=\]\()[^)]+/g)]));
  const pages = paths.filter((path) => path.endsWith(".md")).map(read);
  expect(paths).toEqual(expect.arrayContaining(pages.join().match(/examples\/[\w/.]+\.\w+/g)));
  expect(read(manifest.bin.errand)).toMatch(/^#!\/usr\/bin\/env node\n/);
});

test("npm is told to skip every install script, here and in the projects that Errand writes", () => {
  const scripted = Object.entries(JSON.parse(read("package-lock.json")).packages)
    .filter(([, { hasInstallScript }]) => hasInstallScript)
    .map(([path]) => [path.split("node_modules/").at(-1), false]);
  const written = [projectFiles("a", manifest, "a.tgz"), serverFiles(describeAgent({}), false, manifest, "a.tgz")];
  for (const { allowScripts } of [manifest, ...written.map((files) => JSON.parse(files["package.json"]))]) {
    expect(allowScripts).toEqual(Object.fromEntries(scripted));
  }
});

test("a build with no tools says how to get them, and leaves the last build alone", async () => {
  const cwd = tempDir();
  mkdirSync(join(cwd, "dist"));
  const { code, stderr } = await start(process.execPath, [join(ROOT, "scripts/build.mjs")], { cwd }).exited;
  expect([code, readdirSync(cwd)]).toEqual([1, ["dist"]]);
  expect(stderr).toMatch(/^Cannot build Errand: .*npm install --include=dev.*npm pack/s);
});

test("the reports in api/ are those of the built package", async () => {
  const { code, stderr } = await start(process.execPath, ["scripts/api.mjs", "--check"], { cwd: ROOT }).exited;
  expect([code, stderr]).toEqual([0, ""]);
});
