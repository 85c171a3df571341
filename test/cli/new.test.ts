import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectFiles } from "../../src/cli/project/files.ts";
import { errand, listening, ROOT, start, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { rpc } from "../support/rpc.ts";
import { folder } from "./folder.ts";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** What `npm install` would do, with no network: unpacks Errand, and lends the rest from this checkout. */
function install(project, tarball) {
  const modules = join(project, "node_modules");
  mkdirSync(join(modules, "errand"), { recursive: true });
  execFileSync("tar", ["-xzf", tarball, "--strip-components=1", "-C", "node_modules/errand"], { cwd: project });
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((name) => !name.startsWith("."))) {
    symlinkSync(join(ROOT, "node_modules", name), join(modules, name));
  }
}

test("the project passes its test and its type check, and serves, whatever its folder is called", async (context) => {
  requires(context, { name: "tar", present: hasProgram("tar"), install: "Install tar." });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must not become a placeholder
  const name = 'Zoé\'s "$&" `${x}` desk';
  const parent = tempDir();
  const cwd = join(parent, name);
  const made = await errand(["new", name], { cwd: parent }).exited;
  expect(made).toMatchObject({ code: 0, stdout: expect.stringContaining(`cd 'Zoé'"'"'s "$&"`), stderr: "" });

  const tarball = `vendor/errand-${manifest.version}.tgz`;
  const own = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  expect([own.name, own.dependencies]).toEqual(["zoe-s-x-desk", { errand: `file:${tarball}` }]);
  install(cwd, tarball);
  expect(JSON.parse(readFileSync(join(cwd, "node_modules/errand/package.json"), "utf8")).scripts).toBeUndefined();

  const node = (script, ...args) =>
    start(process.execPath, [`node_modules/${script}`, ...args], { cwd, env: { NO_COLOR: "1" } });
  expect(await node("vitest/vitest.mjs", "run").exited).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 passed"),
  });
  expect(await node("typescript/bin/tsc").exited).toMatchObject({ code: 0, stdout: "" });
  const { url } = await listening(node("errand/dist/cli/main.js", "serve", "agent.ts", "--port", "0"));
  expect((await (await fetch(`${url}/.well-known/agent-card.json`)).json()).name).toBe(name);
  expect(await rpc(url).send("Ada")).toMatchObject({ status: { state: "TASK_STATE_INPUT_REQUIRED" } });
}, 90_000);

test.each([
  ["errand", "errand-agent", "errand"],
  ["潮汐", "agent", "潮汐"],
  ["!!!", "agent", "agent"],
  ["_a\\\n*/b", "a-b", "_a\\\n*/b"],
])("the folder %j gives the package %j and the agent %j", (folderName, packageName, agentName) => {
  const files = projectFiles(folderName, manifest, "vendor/errand.tgz");
  expect(JSON.parse(files["package.json"]).name).toBe(packageName);
  expect(JSON.parse(/name: (".*"),/.exec(files["agent.ts"])[1])).toBe(agentName);
  expect(Object.values(files).join("\n")).not.toMatch(/npx|npm (i|install) .*errand/);
});

test.each([
  [".", /"\." is not empty: it holds "notes\.txt"/],
  ["notes.txt", /Cannot use "notes\.txt": ENOTDIR/],
])("errand new %s is refused, and writes nothing", async (dir, cause) => {
  const cwd = folder({ "notes.txt": "mine" });
  expect(await errand(["new", dir], { cwd }).exited).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  expect(readdirSync(cwd)).toEqual(["notes.txt"]);
});
