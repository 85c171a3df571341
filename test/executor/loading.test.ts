import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { folder } from "../cli/folder.ts";
import { ROOT, start } from "../support/process.ts";

test("to import the integrations, and to define an executor's agent, loads nothing of the SDK", async () => {
  const hooks = `export function resolve(name, context, next) {
    if (name.startsWith("@a2a-js/sdk")) throw new Error(name);
    return next(name, context);
  }`;
  const script = `
    (await import("node:module")).register("${pathToFileURL(join(folder({ "hooks.mjs": hooks }), "hooks.mjs"))}");
    const { fromExecutor } = await import("errand/integrations");
    console.log(fromExecutor({ execute() {}, cancelTask() {} }, { name: "Clerk" }).id);`;
  const { stdout, stderr } = await start(process.execPath, ["--input-type=module", "-e", script], { cwd: ROOT }).exited;
  expect({ stdout, stderr }).toEqual({ stdout: "clerk\n", stderr: "" });
});
