/** The projects of `errand new`, on this clone's packages in place of an install. */
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { projectFiles } from "../../src/cli/project/files.ts";
import { TEMPLATES } from "../../src/cli/project/templates.ts";
import { ROOT, start, tempDir } from "../support/process.ts";

/** What the manual shows, and what must not compile. */
const USAGE = `import { openai } from "@ai-sdk/openai";
import { generateText, streamText, tool } from "ai";
import type { TaskContext } from "errand";
import { durable, idempotencyKeyOf } from "errand/ai-sdk";
import { z } from "zod";

declare const task: TaskContext;
const model = openai("gpt-5");
const tools = { pay: tool({ inputSchema: z.object({ amount: z.number() }), execute: (_, options) => idempotencyKeyOf(options) }) };
const plan = await generateText(durable(task, { model, prompt: task.input.text, artifact: false }));
await streamText(durable(task, { model, tools, prompt: plan.text, onStepFinish: ({ text }) => void text.length })).text;

const dated: Map<string, Date> = await task.step("typed", async ({ write }) => (await write("a", "b"), new Map()));
const generic = <Value>(work: () => Promise<Value>): Promise<Value> => task.step("generic", work);
await task.step("throws", () => { throw new Error(); });
// @ts-expect-error
await task.step("function", async ({ signal }) => ({ list: [{ retry() {} }] }));
`;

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
    if (kind === "ai-sdk") writeFileSync(join(cwd, "usage.ts"), USAGE);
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
