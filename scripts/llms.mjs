// Writes llms.txt, in the format of llmstxt.org, from the manual's index. With --check it only compares.
import { readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";

const file = (path) => new URL(`../${path}`, import.meta.url);
const { description } = JSON.parse(readFileSync(file("package.json"), "utf8"));
const index = readFileSync(file("docs/README.md"), "utf8");

const lists = index
  .slice(index.indexOf("\n## ") + 1)
  .replaceAll(/\]\((.*?)\)/g, (_, path) => `](${posix.join("docs", path)})`)
  .replace("\n- ", "\n- [README](README.md): what Errand is, how to install it, and its limits\n- ")
  // The format's name for pages that a reader with little room may skip.
  .replace("## Internals", "## Optional");

const text = `# Errand

> ${description}.

Errand is a TypeScript library and a command. It is on no registry: install it from its clone, as the README says.
An agent's \`run\` is replayed after a pause or a crash, so every effect belongs inside \`task.step\`.
The links are relative to this file, in the clone and in \`node_modules/errand/\`.

${lists}`;

if (!process.argv.includes("--check")) writeFileSync(file("llms.txt"), text);
else if (readFileSync(file("llms.txt"), "utf8") !== text) {
  console.error("llms.txt does not match docs/README.md. Run: node scripts/llms.mjs");
  process.exit(1);
}
