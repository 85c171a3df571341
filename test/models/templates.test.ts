/** The projects of `errand new`, on this clone's packages in place of an install. */
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { projectFiles } from "../../src/cli/project/files.ts";
import { TEMPLATES } from "../../src/cli/project/templates.ts";
import { ROOT, start, tempDir } from "../support/process.ts";

test.each(["ai-sdk", "openai-agents", "langgraph"])(
  "the template %s type-checks, and passes its test",
  { timeout: 180_000 },
  async (kind) => {
    const cwd = tempDir();
    const files = projectFiles("desk", manifest, "errand.tgz", TEMPLATES[kind]);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    expect(Object.keys(JSON.parse(files["package.json"]).dependencies)).toEqual([
      "errand",
      ...TEMPLATES[kind].packages,
    ]);
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/errand"), "junction");
    for (const name of readdirSync(join(ROOT, "node_modules")).filter((one) => !one.startsWith(".")))
      symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name), "junction");

    const run = (program, ...args) =>
      start(process.execPath, [join(ROOT, "node_modules", program), ...args], { cwd }).exited;
    expect(await run("typescript/bin/tsc")).toMatchObject({ code: 0, stdout: "" });
    expect(await run("vitest/vitest.mjs", "run")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("1 passed"),
    });
  },
);
