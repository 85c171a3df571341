// Rewrites the marked regions of docs/reference/ from dist/. With --check it writes nothing, and exits 1 if a page is
// out of date. A region lies between `<!-- generated: name -->` and `<!-- end -->`.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REGIONS } from "./reference-tables.mjs";

const check = process.argv.includes("--check");
const folder =
  process.argv.slice(2).find((word) => word !== "--check") ?? join(import.meta.dirname, "../docs/reference");
const REGION = /(?<=<!-- generated: (.+) -->)\r?\n([\s\S]*?)(?=<!-- end -->)/g;

/** A formatter may pad a table's cells, which changes nothing. */
const unpadded = (text) => text.replaceAll(/\s+/g, " ").replaceAll(/-{3,}/g, "---").trim();

/** Where the source has no words for a row, its last cell is written in the page, and kept by its first cell. */
function notesIn(text) {
  const rows = text.split("\n").map((line) => line.split(/(?<!\\)\|/).map((cell) => cell.trim()));
  const notes = new Map(rows.map((cells) => [cells[1], cells.at(-2)]));
  return (key, { optional = false } = {}) => {
    if (!notes.get(key) && !optional) faults.push(`${key} needs a description in the last column of its table.`);
    return notes.get(key) ?? "";
  };
}

const faults = [];
const unused = new Set(Object.keys(REGIONS));
for (const page of readdirSync(folder)) {
  const before = readFileSync(join(folder, page), "utf8");
  const after = before.replace(REGION, (whole, name, old) => {
    if (!REGIONS[name]) throw new Error(`${page} has the region "${name}", which reference-tables.mjs lacks.`);
    unused.delete(name);
    const text = REGIONS[name](notesIn(old));
    return unpadded(text) === unpadded(old) ? whole : `\n\n${text}\n\n`;
  });
  if (after === before) continue;
  if (check) faults.push(`${page} is out of date. Run: npm run reference`);
  else writeFileSync(join(folder, page), after);
}
for (const name of unused) faults.push(`No page has the region <!-- generated: ${name} -->.`);

for (const fault of faults) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
