import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, start, tempDir } from "../support/process.ts";

/** A hook that gives the framework's name to a package that is not there, or to one with none of its exports. */
const hookFor = (name, target) => `import { register } from "node:module";
import { isMainThread } from "node:worker_threads";
if (isMainThread) register(import.meta.url);
export const resolve = (specifier, context, next) => next(specifier === "${name}" ? "${target}" : specifier, context);`;

const FRAMEWORKS = { "ai-sdk": "ai", "openai-agents": "@openai/agents", langgraph: "@langchain/langgraph" };
const CASES = Object.entries(FRAMEWORKS).flatMap((framework) => [
  [...framework, "not-installed", "which is not installed"],
  [...framework, "node:os", "the installed version is not supported"],
]);

test.each(CASES)("errand/%s says what to install when %s is %s", async (entry, name, target, problem) => {
  const hook = join(tempDir(), "hook.mjs");
  writeFileSync(hook, hookFor(name, target));
  const args = ["--import", pathToFileURL(hook).href, "--input-type=module", "-e", `import "errand/${entry}"`];
  const { code, stderr } = await start(process.execPath, args, { cwd: ROOT }).exited;
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`${problem}. Run: npm install .*${name}`))]);
});
