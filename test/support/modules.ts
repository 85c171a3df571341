import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { folder } from "../cli/folder.ts";
import { ROOT } from "./process.ts";

const RECORDER = {
  "register.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);`,
  "hooks.mjs": `import { appendFileSync } from "node:fs";
    export function load(url, context, next) {
      appendFileSync(new URL("loaded", import.meta.url), url + "\\n");
      return next(url, context);
    }`,
};

/** Start a process with `env`. `loaded` then lists the modules that it has imported, relative to the package. */
export function recordModules() {
  const dir = folder(RECORDER);
  return {
    env: { NODE_OPTIONS: `--import=${pathToFileURL(join(dir, "register.mjs"))}` },
    loaded: () => readFileSync(join(dir, "loaded"), "utf8").replaceAll(pathToFileURL(ROOT).href, "").split("\n"),
  };
}
