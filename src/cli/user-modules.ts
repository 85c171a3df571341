/** Loads the user's TypeScript and JavaScript files. */
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { createJiti, type Jiti } from "jiti";
import * as errand from "../index.ts";
import { ErrandError } from "../protocol/errors.ts";
import { describeError } from "../telemetry/log.ts";
import { ownEntryPoints, pinOwnPackage } from "./own-package.ts";

let jiti: Jiti | undefined;

/** Imports the file, and passes its exports to `read`. An error from either step names the file. */
export async function loadModule<Value>(file: string, read: (exported: unknown) => Value): Promise<Value> {
  if (!jiti) {
    // jiti resolves the imports of the files that it compiles, and leaves plain JavaScript to Node.
    const alias = ownEntryPoints();
    jiti = createJiti(import.meta.url, { virtualModules: { errand }, alias, interopDefault: false, sourceMaps: true });
  }
  pinOwnPackage(resolve(file));
  try {
    // Node would read it anyway, and garble an agent's name and therefore its id.
    if (!isUtf8(readFileSync(file))) throw new ErrandError("CANNOT_LOAD", "It is not in UTF-8. Save it as UTF-8.");
    return read(await jiti.import(resolve(file)));
  } catch (cause) {
    const why = cause instanceof ErrandError ? cause.message : withUsersFrames(cause);
    throw new ErrandError("CANNOT_LOAD", `Cannot load ${file}: ${why}`, { cause });
  }
}

function withUsersFrames(error: unknown): string {
  const { message, stack = message } = describeError(error);
  const foreign = ["node_modules", "node:", new URL("..", import.meta.url).href];
  const isForeignFrame = (line: string): boolean => /^ +at /.test(line) && foreign.some((part) => line.includes(part));
  return stack
    .split("\n")
    .filter((line) => !isForeignFrame(line))
    .join("\n");
}
