import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/process.ts";
import { blocksOf, example, PAGES, read } from "./examples.ts";

const LITERAL = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/.source;
const CALL = new RegExp(`\\bexample\\(\\s*${LITERAL},\\s*${LITERAL}`, "g");
const unquote = (literal) => literal.slice(1, -1).replaceAll(/\\(.)/g, "$1");

const asked = readdirSync(join(ROOT, "test"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.ts"))
  .flatMap((name) => [...read(`test/${name}`).matchAll(CALL)].map(([, page, words]) => [page, words].map(unquote)));

/** These pages' commands run the tests and the measurements themselves. */
const FOR_MAINTAINERS = /^(CONTRIBUTING\.md|docs\/internals\/)/;

test.each(PAGES.filter((page) => !FOR_MAINTAINERS.test(page)))("a test runs every example of %s", (page) => {
  const run = asked.filter(([from]) => from === page).map(([, words]) => example(page, words));
  // A `text` block is output or a diagram.
  const left = blocksOf(page).filter(({ language, text }) => language !== "text" && !run.includes(text));
  expect(left.map(({ text }) => text.slice(0, 80))).toEqual([]);
});
