/** Reads the manual's examples, so that a test runs the very text that a reader sees. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/process.ts";

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`)
    .sort(),
];

/** A page's fenced blocks. A block in a list loses the list's indent. */
export function blocksOf(page) {
  return [...read(page).matchAll(/^( *)```(\w*).*\n([\s\S]*?)^\1```$/gm)].map(([, indent, language, text]) => ({
    language,
    text: text.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  }));
}

/**
 * The one block of a page that contains these words. Give both as string literals: `coverage.test.ts` finds the calls,
 * and fails for a block that no test asks for.
 */
export function example(page, words) {
  const found = blocksOf(page).filter(({ text }) => text.includes(words));
  if (found.length !== 1) throw new Error(`${found.length} examples of ${page} contain "${words}". Exactly one must.`);
  return found[0].text;
}
