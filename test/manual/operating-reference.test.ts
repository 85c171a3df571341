/** The tables that scripts/reference.mjs makes from the source. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, start, tempDir } from "../support/process.ts";

const reference = (...args) => start(process.execPath, [join(ROOT, "scripts/reference.mjs"), ...args]).exited;

test("every generated table is up to date", async () => {
  expect(await reference("--check")).toMatchObject({ code: 0, stderr: "" });
});

test("a wrong value, a missing row and a missing region are reported, and padding is not", async () => {
  const dir = tempDir();
  cpSync(join(ROOT, "docs/reference"), dir, { recursive: true });
  const edit = (page, from, to) =>
    writeFileSync(join(dir, page), readFileSync(join(dir, page), "utf8").replace(from, to));
  edit("serving.md", "250,000", "250");
  edit("check.md", /^\| `task-lost`.*\n/m, "");
  edit("cli.md", "<!-- generated: errand logout -->", "");
  edit("observability.md", / +\|/g, " |");

  const { code, stderr } = await reference("--check", dir);
  expect([code, stderr.trim().split("\n").sort()]).toEqual([
    1,
    [
      "No page has the region <!-- generated: errand logout -->.",
      "`task-lost` needs a description in the last column of its table.",
      "check.md is out of date. Run: npm run reference",
      "serving.md is out of date. Run: npm run reference",
    ],
  ]);
  await reference(dir);
  expect(readFileSync(join(dir, "serving.md"), "utf8")).toContain("250,000");
});
