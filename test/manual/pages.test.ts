import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { optionsSchema } from "../../src/server/options-schema.ts";
import { ROOT } from "../support/process.ts";
import { PAGES, read } from "./examples.ts";

test.each([
  ["README.md", "examples/refunds.ts"],
  ["docs/reference/adapters.md", "examples/stand-in.ts"],
  ["docs/reference/adapters.md", "examples/turns.ts"],
  ["docs/reference/executors.md", "examples/executor/before.ts"],
  ["docs/reference/executors.md", "examples/executor/after.ts"],
  ["docs/reference/following.md", "examples/following.ts"],
  ["docs/reference/testing.md", "examples/refunds.test.ts"],
])("%s shows %s as it is", (page, example) => {
  expect(read(page)).toContain(read(example));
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
