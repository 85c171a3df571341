import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { optionsSchema } from "../../src/server/options-schema.ts";
import { ROOT, start } from "../support/process.ts";
import { example, PAGES, read } from "./examples.ts";

// Other tests run these files.
test.each([
  ["examples/stand-in.ts", example("docs/guides/write-an-adapter.md", "standIn")],
  ["examples/turns.ts", example("docs/guides/write-an-adapter.md", "turns:")],
  ["examples/executor/before.ts", example("docs/guides/move-an-sdk-executor.md", "express")],
  ["examples/executor/after.ts", example("docs/guides/move-an-sdk-executor.md", "fromExecutor")],
  ["examples/refunds.test.ts", example("docs/guides/test-an-agent.md", "however often")],
])("the manual shows %s as it is", (file, shown) => {
  expect(shown).toBe(read(file));
});

test("the manual shows examples/following.ts as it is", () => {
  expect(PAGES.map(read).join()).toContain(read("examples/following.ts"));
});

test("the tutorial and the guides stay under 15,000 words", () => {
  const pages = PAGES.filter((page) => /^docs\/(tutorial|guides)/.test(page));
  expect(pages.flatMap((page) => read(page).match(/\S+/g)).length).toBeLessThan(15_000);
});

test("the manual installs the tarball of the changelog's latest release", () => {
  const [, release] = /^## (\d\S+)/m.exec(read("CHANGELOG.md"));
  const named = PAGES.flatMap((page) => read(page).match(/errand-[\d.]+\.tgz/g) ?? []);
  expect(new Set(named)).toEqual(new Set([`errand-${release}.tgz`]));
});

test("llms.txt follows the index, and lists every page of the package", async () => {
  const { code, stderr } = await start(process.execPath, ["scripts/llms.mjs", "--check"], { cwd: ROOT }).exited;
  expect([code, stderr]).toEqual([0, ""]);
  const text = read("llms.txt");
  expect(text).toMatch(/^# Errand\n\n> .+\n\n[^#]+(\n## .+\n\n(- \[.+\]\(.+\): .+\n)+)+$/);
  const pages = PAGES.filter((page) => !["CONTRIBUTING.md", "docs/README.md"].includes(page));
  expect(text.match(/(?<=\]\()[^)]+/g).sort()).toEqual(pages.sort());
});

test("every link between pages leads to a file and a heading", () => {
  const anchors = (path) =>
    (read(path).match(/^#+ .*/gm) ?? []).map((line) =>
      line
        .toLowerCase()
        .replace(/^#+ |[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("every setting and limit of the server is in its manual", () => {
  const names = [...Object.keys(optionsSchema.shape), ...Object.keys(DEFAULT_LIMITS)];
  expect(names.filter((name) => !read("docs/reference/serving.md").includes(`\`${name}`))).toEqual([]);
});
