import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { errand, NO_COMPLAINT, ROOT, serveProcess } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { agentNamed, folder } from "./folder.ts";

const NAMES = "{ defineAgent, Rejected, TimeoutError }";
const definition = (name) => `defineAgent({
  name: "${name}",
  description: "Rejects a task whose question is not answered",
  run: (task) => task.ask("go", "Go?", { timeout: 1 }).catch((error) => {
    throw error instanceof TimeoutError ? new Rejected("Too late") : error;
  }),
})`;
const esm = (name) => `import ${NAMES} from "errand";\nexport default ${definition(name)};`;
const cjs = (name) => `const ${NAMES} = require("errand");\nmodule.exports = ${definition(name)};`;

const AGENTS = {
  "typed.ts": `enum Unused { A }\nconst count: number = await Promise.resolve(1);\n${esm("ts")}`,
  "typed.mts": esm("mts"),
  "module.mjs": esm("mjs"),
  "common.cjs": cjs("cjs"),
  "import.js": esm("js with import"),
  "require.js": cjs("js with require"),
  "module/agent.js": esm("js in a module package"),
  "through-mjs.ts": 'export { default } from "./lib/helper.mjs";',
  "through-cjs.cjs": 'module.exports = require("./lib/helper.cjs");',
  "through-ts.ts": 'export { default } from "./lib/typed.js";',
  "through-package.ts": 'export { default } from "kit";',
  "with space é#1%.mjs": esm("odd name"),
};
const OTHER_FILES = {
  "package.json": "{}",
  "module/package.json": '{ "type": "module" }',
  "lib/helper.mjs": esm("mjs helper"),
  "lib/helper.cjs": cjs("cjs helper"),
  "lib/typed.ts": esm("ts helper"),
  "node_modules/kit/package.json": '{ "name": "kit", "type": "module", "exports": "./index.js" }',
  "node_modules/kit/index.js": esm("package"),
};

function installCopy(dir) {
  const copy = join(dir, "node_modules/errand");
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"), "junction");
}

test.each([
  ["no errand", () => {}],
  ["another copy of errand", installCopy],
])("every kind of file loads, and shares the server's error classes, with %s beside it", async (_, install) => {
  const dir = folder({ ...AGENTS, ...OTHER_FILES });
  install(dir);
  const server = await serveProcess(Object.keys(AGENTS), dir);
  const urls = server.output.stdout.match(/http\S+\/agents\/\S+/g);
  expect(urls).toHaveLength(Object.keys(AGENTS).length);
  for (const url of urls) {
    const client = rpc(url);
    const { id } = await client.start("hi");
    await expect.poll(() => client.state(id)).toMatch(/REJECTED|FAILED/);
    const { status } = await client.get(id);
    expect.soft([status.state, textOf(status.message)], url).toEqual(["TASK_STATE_REJECTED", "Too late"]);
  }
  expect(server.output.stderr).toMatch(NO_COMPLAINT);
});

test("the other entry points are the server's own too, with another copy beside the file", async () => {
  const source = `import { mcpTools } from "errand/integrations";
    import { connect } from "errand/client";
    const tools = mcpTools({ name: "stock", command: "no-such-program" });
    const run = (task): Promise<never> => task.input.text === "mcp" ? tools.call(task, "count") : connect("./none.json");
    export default { name: "Orders", description: "Fails", run };`;
  const dir = folder({ "agent.ts": source, "package.json": "{}" });
  installCopy(dir);
  const client = rpc((await serveProcess(["agent.ts"], dir)).url);
  const why = async (text) => textOf((await client.send(text)).status.message);
  expect([await why("mcp"), await why("client")]).toEqual([
    expect.stringContaining('"stock" did not start'),
    expect.stringContaining("none.json"),
  ]);
});

test.each(["with", "without"])(
  "a model's adapter is the server's own and its framework is the project's, %s another copy beside the file",
  async (copy) => {
    const finish = {
      type: "finish",
      finishReason: { unified: "length" },
      usage: { inputTokens: {}, outputTokens: {} },
    };
    const dir = folder({
      "package.json": "{}",
      "agent.ts": `import { fromAiSdk } from "errand/ai-sdk";
        const doStream = async (): Promise<object> => ({ stream: ReadableStream.from([${JSON.stringify(finish)}]) });
        const model = { specificationVersion: "v3", provider: "test", modelId: "long", supportedUrls: {}, doStream };
        export default fromAiSdk({ name: "Writer", description: "Goes on for too long", model });`,
      "node_modules/ai/package.json": '{ "name": "ai", "type": "module", "exports": "./index.js" }',
      "node_modules/ai/index.js": `export * from "${pathToFileURL(join(ROOT, "node_modules/ai/dist/index.mjs"))}";
        console.log("The project's framework");`,
    });
    if (copy === "with") installCopy(dir);
    const server = await serveProcess(["agent.ts"], dir);
    const { status } = await rpc(server.url).send("Write");
    expect(textOf(status.message)).toBe("The model's answer was cut off at its limit of output tokens.");
    expect(server.output.stdout).toContain("The project's framework");
  },
);

test("a file may export an array, or agents by name", async () => {
  const dir = folder({
    "array.ts": `export default [${agentNamed("One")}, ${agentNamed("Two")}];`,
    "named.mjs": `export const three = ${agentNamed("Three")}, limit = 3; export { three as alias };`,
    "named.cjs": `exports.four = ${agentNamed("Four")};`,
  });
  const { output } = await serveProcess(["array.ts", "named.mjs", "named.cjs"], dir);
  expect(output.stdout.match(/(?<=\/agents\/)\w+/g)).toEqual(["one", "two", "three", "four"]);
});

test("a file loads as editors save it", async () => {
  const source = (name) => `// Marées\nexport default ${agentNamed(name)};\n`;
  const files = {
    "mark.ts": `\ufeff${source("Marées 1")}`,
    "crlf.ts": source("Marées 2").replaceAll("\n", "\r\n"),
    "script.ts": `#!/usr/bin/env errand\n${source("Marées 3")}`,
  };
  const { output } = await serveProcess(Object.keys(files), folder(files));
  expect(output.stdout.match(/Marées \d/g)).toEqual(["Marées 1", "Marées 2", "Marées 3"]);
});

describe("a file that cannot be served is named, with the cause", () => {
  const good = `export default ${agentNamed("Marées")};`;
  test.each([
    ["is missing", undefined, 2, /There is no file agent\.ts/],
    ["is empty", "", 1, /agent\.ts: It exports no agent/],
    ["has a syntax error", "\nexport default {{", 1, /Cannot load agent\.ts: .*agent\.ts:2:/s],
    ["throws", '\n\nthrow new Error("no key");', 1, /Cannot load agent\.ts: Error: no key.*agent\.ts:3:/s],
    ["imports what is not there", 'import "absent";', 1, /Cannot load agent\.ts: .*'absent'/],
    ["misspells an option", good.replace("run:", "timout: 1, run:"), 1, /agent\.ts.*no option "timout"/],
    ["has a non-agent in its array", `export default [${agentNamed("A")}, { name: "B" }];`, 1, /agent\.ts.*"B"/],
    ["is in Latin-1", Buffer.from(good, "latin1"), 1, /agent\.ts.*UTF-8/],
    ["is in UTF-16", Buffer.from(`\ufeff${good}`, "utf16le"), 1, /agent\.ts.*UTF-8/],
  ])("when it %s", async (_, content, exitCode, message) => {
    const cwd = folder(content === undefined ? {} : { "agent.ts": content });
    const { code, stdout, stderr } = await errand(["serve", "agent.ts", "--store", "none://"], { cwd }).exited;
    expect({ code, stdout, stderr }).toEqual({ code: exitCode, stdout: "", stderr: expect.stringMatching(message) });
    expect(stderr).not.toMatch(/node_modules|node:internal|load-agents/);
  });
});
