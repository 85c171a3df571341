// tsc writes a declaration file for every module, but a program can only reach those behind an entry point.
import { readFileSync, rmSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { modulesIn } from "./imports.mjs";

/** Any relative module name in quotes, which covers `import()` types and `declare module` too. */
const RELATIVE = /(?<=")\.\.?\/[^"\n]*(?=\.[jt]s")/g;

export function removeUnreachableDeclarations() {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const unreached = new Set(modulesIn("dist", ".d.ts"));
  const visit = (file) => {
    if (!unreached.delete(file)) return;
    for (const name of readFileSync(file, "utf8").match(RELATIVE) ?? []) visit(join(dirname(file), `${name}.d.ts`));
  };
  for (const { types } of Object.values(exports)) if (types) visit(normalize(types));
  for (const file of unreached) rmSync(file);
}
