import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempDir } from "../support/process.ts";

/** A user's folder with these files in it. */
export function folder(files) {
  const dir = tempDir();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** An agent's source, as an expression that needs no import. */
export function agentNamed(name) {
  return `{ name: "${name}", description: "Greets", run: () => "Hello" }`;
}
